// A tool whose callbacks are Python functions.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <set>

#include "python/errors.hpp"
#include "tools/listener.hpp"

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
};

}  // namespace viewbridge::python
