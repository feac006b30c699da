#pragma once

#include <Kokkos_Core.hpp>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/core/library.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>

namespace viewbridge::detail {

/// A copy of a View, which threads that share the View may make at the same time.
template <class View>
struct HeldView {
  explicit HeldView(const View& source) { assign(source); }
  HeldView(const HeldView& other) : HeldView(other.view) {}
  HeldView& operator=(const HeldView&) = delete;
  ~HeldView() {
    if (needs_count_lock) assign(View());
  }

  View view;

 private:
  void assign(const View& source) noexcept {
    auto copy = [&] { view = source; };
    const vb_library* const library = needs_count_lock ? known_library.load() : nullptr;
    if (library == nullptr) return copy();
    library->with_counts_locked([](void* action) { (*static_cast<decltype(copy)*>(action))(); },
                                &copy);
  }
};

}  // namespace viewbridge::detail
