// What a Fortran variable holds of a model or a site.
//
// Fortran copies a variable bit for bit in many ways that no defined assignment sees, such as
// `source=`, array constructors and `firstprivate`, and then finalizes each copy. So a count of
// references would free twice. Here a reference belongs to the address of the variable that got it,
// and finalizing any other releases nothing. A copy that outlives every owner finds another serial
// number in its slot, and opens its model again.
#pragma once

#include <viewbridge/c/symbols.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "array/bindings.hpp"

namespace viewbridge::library::fortran {

using Handle = vb_detail_handle;

/// Reused, and never freed, so that a call reads it with no lock.
struct Slot {
  std::atomic<std::int64_t> serial{0};
  core::Kept object;
  std::size_t owners = 0;
  std::int64_t replaces = 0;  // the serial number for which it was opened again
};

void open_model(Handle& model, const std::string& name);
void derive_model(const Handle& model, std::int32_t derivative, Handle& derived);
void hold_site(Handle& site, core::Kept opened);
void assign(Handle& to, const Handle& from);
void close(Handle& handle);

/// Null once it has no owner.
inline vb_keeper* live_object(const Handle& handle) {
  const auto* const slot = static_cast<const Slot*>(handle.slot);
  return slot != nullptr && slot->serial == handle.serial ? slot->object.get() : nullptr;
}

vb_keeper* open_again(const Handle& model);

inline vb_model& model_of(const Handle& model) {
  vb_keeper* const live = live_object(model);
  return *reinterpret_cast<vb_model*>(live != nullptr ? live : open_again(model));
}

}  // namespace viewbridge::library::fortran
