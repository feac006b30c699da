// A tool whose callbacks are Python functions.
#pragma once

#include <array>
#include <cstdint>
#include <set>

#include "python/errors.hpp"
#include "tools/listener.hpp"

namespace viewbridge::python {

/// The GIL guards its callbacks. With none set it holds no Python object, and may outlive Python.
class PythonListener final : public tools::Listener {
 public:
  PythonListener() : Listener(0, true) {}

  /// None clears the slot. The hub has to be told afterwards.
  void set(tools::Slot slot, nb::handle function);
  void clear();

  bool on(const tools::Event& event, tools::Token& token) override;

 private:
  bool is_own_memory(const tools::Event& event, bool is_inside);
  bool call(const tools::Event& event, tools::Token& token);
  void report(tools::Slot slot, nb::handle function);

  std::array<PyObject*, tools::slot_count> callbacks_{};
  tools::SlotSet reported_ = 0;
  std::set<std::uint64_t> own_blocks_;  // what its callbacks have allocated
};

}  // namespace viewbridge::python
