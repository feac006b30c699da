// The rows that a guard needs from its routine.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace viewbridge {
namespace detail {

/// Makes a fallback, or none, this thread's current one for a scope.
class FallbackScope {
 public:
  explicit FallbackScope(const vb_fallback* fallback)
      : outer_(std::exchange(current(), fallback)) {}
  ~FallbackScope() { current() = outer_; }
  FallbackScope(const FallbackScope&) = delete;
  FallbackScope& operator=(const FallbackScope&) = delete;

  static const vb_fallback*& current() {
    static thread_local const vb_fallback* fallback = nullptr;
    return fallback;
  }

 private:
  const vb_fallback* outer_;
};

}  // namespace detail

/// Inside the routine of a guard that works by row: the rows that need it, in ascending order. The
/// routine may skip the others, which get the model's values. Anywhere else this gives nothing, and
/// the routine has to compute every row. It also gives nothing while the routine's whole call is
/// being recorded or shadowed, since a skipped row would be taken for the routine's answer.
inline std::optional<std::vector<std::int64_t>> fallback_rows() {
  const vb_fallback* const fallback = detail::FallbackScope::current();
  if (fallback == nullptr || fallback->row_count == VB_ANY) return std::nullopt;
  return std::vector<std::int64_t>(fallback->rows, fallback->rows + fallback->row_count);
}

}  // namespace viewbridge
