// What the death of a View orders.
//
// A death that ends a call which the user can see orders the whole device, as that call's start
// did. Any other must not, since it may come at any time and would spoil a graph's capture.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Where Python stood when C++ converted an array. While it still stands there, the bare call or
/// the bound function that the conversion was for has not ended.
struct Origin {
  std::uint64_t thread;  // its id, or 0 for a View that no such call made
  const void* frame;     // null outside of any Python code
  long instruction;
  const void* callee;        // the code of the function that derived this View from that one
  std::uint64_t hand_overs;  // their count at the time
  std::uint64_t stream;      // the id of that whose call returned the array, or 0
};

/// How many arrays libraries have made over Views.
inline std::uint64_t hand_over_count = 0;

/// Empty but for memory that a GPU works on.
Origin origin_here(const vb_array& array);
Origin derive_origin(const Origin& parent);

/// For a View that a library now holds, and may hold for longer than a bare call lasts. The return
/// of the function that C++ has called then orders what the View's death would have.
void order_on_return(const vb_array& array, const Origin& origin);

/// For a View that Python's libraries may have worked on.
void order_after_python(const vb_array& array, const Origin& origin) noexcept;
/// For one that Kokkos may have. It may take the array's owner.
void order_after_kokkos(vb_array& array, const Origin& origin) noexcept;

inline bool has_departed = false;
/// Lets go of those owners, as far as the current StreamScope can order their last kernels.
void release_departed();

}  // namespace viewbridge::python
