// A copy between two strided arrays, reduced to the fewest loops.
#pragma once

#include <viewbridge/abi.h>

#include <array>
#include <cstdint>

namespace viewbridge::core {

/// The elements that a cast writes: all, those that would not convert to their source, or those
/// whose new value differs from that in a reference.
enum class Written : std::uint8_t { all, changes, news };

struct CastOptions {
  Written written = Written::all;
  /// Whether a finite number must stay finite. The host refuses at once, and a GPU sets `*alarm`.
  bool checks_range = false;
  std::int32_t* alarm = nullptr;    // in pinned memory
  const void* reference = nullptr;  // for `news`, laid out as the destination
};

/// Steps count bytes.
struct Loop {
  std::int64_t count;
  std::int64_t to_step;
  std::int64_t from_step;
};

struct CopyPlan {
  char* to;
  const char* from;
  std::int64_t run;  // the bytes that lie together on both sides
  int depth;
  std::array<Loop, VB_MAX_RANK> loops;  // by `to_step`, which is positive, from the smallest
};

/// The arrays have equal extents and types, and at least one element.
CopyPlan plan_copy(const vb_array& destination, const vb_array& source);

/// If the source is fastest along another loop than the destination, and both are long enough for
/// tiles to pay, makes that loop the second and returns true.
bool prepare_transposition(CopyPlan& plan);

/// The byte that fills `destination` with `element` as memset would, or VB_ANY.
int memset_byte(const vb_array& destination, const void* element);

}  // namespace viewbridge::core
