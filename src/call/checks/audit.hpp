// The checks that need a pass over the data, and so work for any library and any kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "call/checks/output_probe.hpp"
#include "call/passed_array.hpp"
#include "device/memory/allocation.hpp"

namespace viewbridge::call {

class Audit {
 public:
  /// Looks at the arrays just before the function gets them. With `probes_zeros`, compiled code may
  /// get negative zeros for zeros.
  Audit(const std::vector<PassedArray>& arrays, bool probes_zeros);
  ~Audit();
  Audit(const Audit&) = delete;
  Audit& operator=(const Audit&) = delete;

  /// As soon as the function has returned or raised, and before a callback.
  void compare();
  /// After a callback, whose writes are the host's own.
  void resume();

  bool has_changed(std::size_t number) const { return watches_[number].has_changed; }
  /// Whether that would show a write of the values that were there.
  bool was_probed(std::size_t number) const { return watches_[number].was_probed; }
  /// Whether the function may have written to its elements through another argument.
  bool has_written_alias(std::size_t number) const;

  /// Under VIEWBRIDGE_CHECK, throws the Mistake of an element that was finite and no longer is.
  void require_finite() const;

 private:
  struct Watch {
    std::optional<std::uint64_t> checksum;
    OutputProbe probe;
    core::Allocation before{};
    bool was_probed = false;
    bool has_changed = false;
  };

  bool try_probe(const PassedArray& argument, OutputProbe& probe, bool probes_zeros) const;

  const std::vector<PassedArray>& arrays_;
  std::vector<Watch> watches_;
};

}  // namespace viewbridge::call
