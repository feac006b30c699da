// Copies between single and double precision, in order with the work before and after.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "array/copy_plan.hpp"
#include "array/space.hpp"

namespace viewbridge::core {

/// The bytes of a real number, or of each part of a complex one. 0 for any other type.
constexpr int precision_of(vb_dtype dtype) {
  if (dtype.kind == VB_COMPLEX) return dtype.itemsize / 2;
  return dtype.kind == VB_FLOAT || dtype.kind == VB_BFLOAT ? dtype.itemsize : 0;
}

/// Whether the two differ only in that one has single precision and the other double.
constexpr bool can_cast(vb_dtype a, vb_dtype b) {
  return a.kind == b.kind && precision_of(a) + precision_of(b) == sizeof(float) + sizeof(double);
}

/// The arrays have equal extents, pass `can_cast`, do not overlap, and are on one side of the bus.
void cast(const vb_array& destination, const vb_array& source, const CastOptions& options = {});

std::string overflow_text(const char* when = "");

/// Such casts, of which none writes what another uses. Those on a GPU wait for `flush`, so that
/// they share a launch and its ordering.
class CastBatch {
 public:
  void add(const vb_array& destination, const vb_array& source, CastOptions options);
  /// Cheaper than a cast for a compact output in single precision: the cast back to doubles skips
  /// whatever has not been written since. False if no kernel can do that.
  bool try_mark_unwritten(const vb_array& staged);
  void flush() {
    if (!waiting_.empty()) launch();
  }

 private:
  void hold_back(const Place& place, const CopyPlan& plan, bool widens, const CastOptions& options);
  void launch();

  Place place_{};
  std::vector<vb_cast> waiting_;
};

}  // namespace viewbridge::core
