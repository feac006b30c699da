// Reference counts that cross the ABI.
#pragma once

#include <viewbridge/abi.h>

#include <type_traits>
#include <utility>
#include <viewbridge/core/forms.hpp>
#include <viewbridge/core/library.hpp>

namespace viewbridge::detail {

/// Owns one reference.
class Kept {
 public:
  Kept() = default;
  /// Takes over the caller's.
  explicit Kept(vb_keeper* keeper) : keeper_(keeper) {}
  Kept(const Kept& other) : keeper_(other.keeper_) { vb_retain(keeper_); }
  Kept(Kept&& other) noexcept : keeper_(other.release()) {}
  Kept& operator=(Kept other) noexcept {
    std::swap(keeper_, other.keeper_);
    return *this;
  }
  ~Kept() { vb_release(keeper_); }

  static Kept share(vb_keeper* keeper) {
    vb_retain(keeper);
    return Kept(keeper);
  }

  vb_keeper* get() const { return keeper_; }
  [[nodiscard]] vb_keeper* release() { return std::exchange(keeper_, nullptr); }
  /// For a function that gives a new reference through a pointer.
  vb_keeper** receive() { return &keeper_; }
  explicit operator bool() const { return keeper_ != nullptr; }

 private:
  vb_keeper* keeper_ = nullptr;
};

/// A C++ value with a count.
template <class Value>
struct Boxed : vb_keeper {
  template <class... Parts>
  explicit Boxed(Parts&&... parts)
      : vb_keeper{1, [](vb_keeper* self) { delete static_cast<Boxed*>(self); }, nullptr},
        value{std::forward<Parts>(parts)...} {}

  static Value& in(vb_keeper* keeper) { return static_cast<Boxed*>(keeper)->value; }

  Value value;
};

/// With Kokkos, an overload leaves alone a value that may hold Views, once that has been finalized.
inline void destroy_hosts_value(AnyHost /*host*/, void (*destroy)(void*), void* value) {
  destroy(value);
}

template <class Whole, class Start>
void destroy_as(Start* start) {
  destroy_hosts_value(
      Late<Whole>(), [](void* whole) { delete static_cast<Whole*>(whole); },
      static_cast<Whole*>(start));
}

template <class T>
using Allocator = typename T::allocator_type;

/// Keeps whatever owns an unmanaged View's memory.
template <class Owner>
Kept keep(Owner&& owner) {
  using Value = std::decay_t<Owner>;
  if constexpr (is_python_object<Value>) {
    return keep_object(Late<Value>(), pointer_of(owner));
  } else {
    static_assert(!std::is_pointer_v<Value>, "viewbridge: a raw pointer cannot be an owner");
    static_assert(!std::is_lvalue_reference_v<Owner> || !has<Allocator, Value>,
                  "viewbridge: a copy of a container owns other memory; move it in");
    struct Held {
      Value value;
    };
    auto* boxed = new Boxed<Held>(std::forward<Owner>(owner));
    boxed->destroy = &destroy_as<Boxed<Held>, vb_keeper>;
    return Kept(boxed);
  }
}

}  // namespace viewbridge::detail
