#include "python/loan.hpp"

#include <array>
#include <utility>

#include "core/array.hpp"
#include "core/dtype.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// A set-associative cache under the GIL. An array gets a wrapper here only the second time that
/// it is seen, so that Views which never repeat pay for no snapshot.
struct Slot {
  std::uint64_t key;
  std::uint64_t last_use;
  Loan idle;  // has no wrapper while that is lent, or before the second time
};

constexpr int set_bits = 8;
using Set = std::array<Slot, 4>;
std::array<Set, std::size_t{1} << set_bits> sets{};
std::uint64_t use_clock = 0;

std::uint64_t key_of(const Framework& framework, const vb_array& array, std::size_t position) {
  auto key = reinterpret_cast<std::uintptr_t>(array.data);
  const auto mix = [&key](std::uint64_t value) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    key = ((key ^ (key >> 32U)) * golden_ratio) + value;
  };
  mix(reinterpret_cast<std::uintptr_t>(&framework) + (position << 48U));
  mix((array.dtype.kind << 16U) + (array.dtype.itemsize << 8U) + array.readonly);
  for (int axis = 0; axis < array.rank; ++axis) {
    mix((static_cast<std::uint64_t>(array.extents[axis]) << 32U) + array.strides[axis]);
  }
  mix(0);
  return key;
}

Set& set_of(std::uint64_t key) { return sets[key >> (64 - set_bits)]; }

Slot* find(std::uint64_t key) {
  for (Slot& slot : set_of(key)) {
    if (slot.key == key) return &slot;
  }
  return nullptr;
}

void discard(const Loan& loan) {
  delete loan.snapshot;
  Py_DECREF(loan.wrapper);
  // Whatever still holds the View now shares the memory outside of any call.
  if (Py_REFCNT(loan.view) > 1) set_role(view_of(loan.view), role_for(loan.side));
  Py_DECREF(loan.view);
}

void remember(std::uint64_t key) {
  Slot* oldest = set_of(key).data();
  for (Slot& slot : set_of(key)) {
    if (slot.last_use < oldest->last_use) oldest = &slot;
  }
  oldest->key = key;
  oldest->last_use = ++use_clock;
  // Last, because freeing an array can let another thread in.
  if (oldest->idle.wrapper != nullptr) discard(std::exchange(oldest->idle, Loan{}));
}

bool can_stand_for(const Loan& loan, const Framework& framework, const vb_array& array) {
  const vb_array& made_for = array_of(loan.view);
  return loan.framework == &framework && core::same_elements(made_for, array) &&
         core::same_dtype(made_for.dtype, array.dtype) && made_for.space == array.space &&
         made_for.device == array.device && made_for.readonly == array.readonly;
}

bool is_as_made(const Loan& loan) {
  return loan.snapshot != nullptr && Py_REFCNT(loan.view) == loan.view_references &&
         view_of(loan.view).weak_references == nullptr && loan.snapshot->still_holds();
}

Loan make_loan(Framework& framework, const vb_array& array, std::uint64_t key, bool reusable) {
  const core::Side side = framework.side_for(array);
  nb::object view = make_view(array, Role::lent);
  nb::object wrapper = framework.wrap(view);
  Snapshot* snapshot = reusable ? framework.snapshot(wrapper).release() : nullptr;
  const Py_ssize_t references = Py_REFCNT(view.ptr());
  return {wrapper.release().ptr(), view.release().ptr(), snapshot, &framework, references, key, side};
}

}  // namespace

Loan lend(Framework& framework, const vb_array& array, std::size_t position) {
  const std::uint64_t key = key_of(framework, array, position);
  Slot* slot = find(key);
  if (slot == nullptr) {
    remember(key);
    return make_loan(framework, array, key, false);
  }
  slot->last_use = ++use_clock;
  if (slot->idle.wrapper != nullptr) {
    const Loan loan = slot->idle;
    slot->idle.wrapper = nullptr;
    if (can_stand_for(loan, framework, array)) {
      view_of(loan.view).array.layout = array.layout;
      hold_memory(view_of(loan.view), array);
      return loan;
    }
    discard(loan);
  }
  return make_loan(framework, array, key, true);
}

void take_back(const Loan& loan) {
  if (is_as_made(loan)) {
    drop_memory(view_of(loan.view));
    Slot* slot = find(loan.key);
    if (slot != nullptr && slot->idle.wrapper == nullptr) {
      slot->idle = loan;
      return;
    }
  }
  discard(loan);
}

}  // namespace viewbridge::python
