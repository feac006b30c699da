// A tool whose callbacks are Python functions.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "python/errors.hpp"
#include "tools/listener.hpp"
#include "tools/python/event_queue.hpp"

namespace viewbridge::python {

/// The GIL guards its callbacks. With none set it holds no Python object, and may outlive Python.
class PythonListener final : public tools::Listener,
                             public std::enable_shared_from_this<PythonListener> {
 public:
  PythonListener() : Listener(0, true) {}

  /// None clears the slot. The hub has to be told afterwards.
  void set(tools::Slot slot, nb::handle function);
  void clear();

  bool on(const tools::Event& event, tools::Token& token) override;

 private:
  struct Parcel;

  bool send(const tools::Event& event, tools::Token& token);
  bool enqueue(const tools::Event& event, const tools::Token& token, std::int64_t ticket);
  void receive_batch(const std::size_t& count);
  void receive(Parcel& parcel);
  bool deliver(const tools::Event& event, tools::Token& token);
  bool call_after_late_opening(const tools::Event& event, std::int64_t ticket);
  bool is_own_memory(const tools::Event& event, bool is_inside);
  bool call(const tools::Event& event, tools::Token& token);
  void report(tools::Slot slot, nb::handle function);

  std::array<PyObject*, tools::slot_count> callbacks_{};
  tools::SlotSet reported_ = 0;
  std::set<std::uint64_t> own_blocks_;  // what its callbacks have allocated
  /// What a begin returned after its launcher had gone on, by the ticket that the launcher kept.
  std::map<std::int64_t, std::uint64_t> late_indices_;

  // Once many events are late, the next ones wait here, and one errand delivers a batch of them.
  std::mutex queue_mutex_;
  tools::EventQueue queue_;
  std::shared_ptr<std::size_t> open_batch_;  // the count of the last batch, until that begins
  std::atomic<std::size_t> queued_ = 0;      // and not yet delivered
  std::mutex batch_mutex_;
  tools::Origin origin_;  // a forked child has lost the errands, so it does without the queue
};

}  // namespace viewbridge::python
