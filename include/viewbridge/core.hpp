// Models, shadows and guards on any arrays. It needs libviewbridge, and neither Python nor Kokkos.
#pragma once

#include <stdexcept>
#include <viewbridge/core/any_view.hpp>
#include <viewbridge/core/cuda_stream.hpp>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/core/guard.hpp>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/core/model.hpp>
#include <viewbridge/core/named.hpp>
#include <viewbridge/core/recorded.hpp>
#include <viewbridge/core/shadow.hpp>

namespace viewbridge::detail {

inline const vb_library* linked_library(Host /*host*/) {
  const vb_library* const found = vb_library_table(VB_ABI_VERSION);
  if (found == nullptr) throw std::runtime_error(VB_REBUILD_MESSAGE);
  return found;
}

// The linker may keep a template's body from a file that lacks this header, and so that overload.
VIEWBRIDGE_LOCAL inline const bool has_linked_library =
    (known_library = vb_library_table(VB_ABI_VERSION)) != nullptr;

}  // namespace viewbridge::detail
