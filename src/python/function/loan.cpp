#include "python/function/loan.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>

#include "array/array.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {

namespace {

/// Part of a set-associative cache, which the GIL guards. A wrapper is stored only from the second
/// time that its key is seen, so that Views which never repeat pay for no snapshot.
struct CacheSlot {
  std::uint64_t key;
  std::uint64_t first_seen;
  Loan* loan;

  std::uint64_t last_use() const { return loan != nullptr ? loan->last_use : first_seen; }
};

constexpr int set_bits = 8;
using Set = std::array<CacheSlot, 4>;
std::array<Set, std::size_t{1} << set_bits> sets{};
std::uint64_t use_clock = 0;
Loan* newest_loan = nullptr;

/// Loans that have a View with no memory, so that Views which never repeat need only a wrapper.
std::array<Loan*, 32> spares{};
std::size_t spare_count = 0;

/// The stored loan that each argument position had last. It is tried before any key is computed.
Loan*& latest_at(std::size_t position) {
  static std::array<Loan*, 64> latest{};
  return latest[position % latest.size()];
}

/// A sum of independent products, which is much faster than a chain of mixing steps.
std::uint64_t key_of(const Framework& framework, const vb_array& array, std::size_t position) {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  constexpr std::uint64_t large_odd = 0xC2B2AE3D27D4EB4F;
  const std::uint64_t type = (array.layout << 14U) + (array.dtype.kind << 10U) +
                             (array.dtype.itemsize << 5U) + (array.rank << 1U) + array.readonly;
  std::uint64_t key = reinterpret_cast<std::uintptr_t>(&framework) + (type << 32U) + position +
                      (static_cast<std::uint64_t>(array.space) << 56U);
  key += reinterpret_cast<std::uintptr_t>(array.data) * large_odd;
  for (int axis = 0; axis < array.rank; ++axis) {
    key += (static_cast<std::uint64_t>(array.extents[axis]) << (20U + axis)) +
           (static_cast<std::uint64_t>(array.strides[axis]) << (8U + axis));
  }
  return key * golden_ratio;
}

Set& set_of(std::uint64_t key) { return sets[key >> (64 - set_bits)]; }

void remove_from_cache(Loan& loan) {
  if (loan.home != nullptr) *std::exchange(loan.home, nullptr) = nullptr;
  if (latest_at(loan.position) == &loan) latest_at(loan.position) = nullptr;
}

/// Freeing an array can let another thread in, so the cache is put in order first.
[[gnu::noinline]] void discard(Loan* loan) {
  std::unique_ptr<Loan> owned(loan);
  remove_from_cache(*loan);
  loan->snapshot.reset();
  loan->wrapper.reset();
  View& view = view_of(loan->view);
  // Whatever still holds the View now shares the memory outside of any call.
  if (Py_REFCNT(loan->view.ptr()) > 1) {
    set_role(view, role_for(loan->side));
    mark_exported(view);
  } else if (view.array.space == VB_HOST_SPACE && view.weak_references == nullptr &&
             !view.is_exported) {
    drop_memory(view);
    loan->is_lent = false;
    if (spare_count < spares.size()) spares[spare_count++] = owned.release();
  }
}

/// One with a View of `array`, and no wrapper yet.
std::unique_ptr<Loan> blank_loan(const vb_array& array) {
  if (spare_count == 0) {
    auto loan = std::make_unique<Loan>();
    loan->view = make_view(array, Role::lent);
    return loan;
  }
  std::unique_ptr<Loan> loan(spares[--spare_count]);
  View& view = view_of(loan->view);
  view.array = array;
  hold_memory(view, array);
  loan->is_out = loan->is_intact = false;
  loan->identity = nullptr;
  loan->version = Loan::unwatched;
  return loan;
}

CacheSlot* find(std::uint64_t key) {
  for (CacheSlot& slot : set_of(key)) {
    if (slot.key == key) return &slot;
  }
  return nullptr;
}

/// Gives `slot` to `key` and `loan`, which may be null.
void replace(CacheSlot& slot, std::uint64_t key, Loan* loan) {
  Loan* evicted = slot.loan;
  if (evicted != nullptr) remove_from_cache(*evicted);
  slot = {key, ++use_clock, loan};
  if (loan != nullptr) {
    loan->home = &slot.loan;
    latest_at(loan->position) = loan;
  }
  if (evicted != nullptr && !evicted->is_lent) discard(evicted);
}

CacheSlot& oldest_in(Set& set) {
  return *std::min_element(set.begin(), set.end(), [](const CacheSlot& a, const CacheSlot& b) {
    return a.last_use() < b.last_use();
  });
}

/// The fields from `dtype` to `readonly`, in a few loads.
bool has_same_type(const vb_array& a, const vb_array& b) {
  return std::memcmp(&a, &b, offsetof(vb_array, readonly) + sizeof(a.readonly)) == 0;
}

/// Lends a stored wrapper again, if it stands for `array`.
[[gnu::always_inline]] inline bool renew(Loan* loan, const Framework& framework,
                                         const vb_array& array) {
  if (loan == nullptr || loan->is_lent || loan->framework != &framework) return false;
  View& view = view_of(loan->view);
  if (!core::same_elements(view.array, array) || !has_same_type(view.array, array)) return false;
  loan->is_lent = true;
  loan->last_use = ++use_clock;
  hold_memory(view, array);
  return true;
}

Loan* make_loan(Framework& framework, const vb_array& array, std::size_t position, bool reusable) {
  const core::Side side = framework.side_for(array);
  std::unique_ptr<Loan> loan = blank_loan(array);
  loan->side = side;
  loan->wrapper = framework.wrap(loan->view);
  if (reusable) loan->snapshot = framework.snapshot(loan->wrapper);
  loan->framework = &framework;
  loan->view_references = Py_REFCNT(loan->view.ptr());
  loan->last_use = use_clock;
  loan->position = position;
  loan->is_lent = true;
  return loan.release();
}

[[gnu::noinline]] Loan* look_up(Framework& framework, const vb_array& array, std::size_t position) {
  const std::uint64_t key = key_of(framework, array, position);
  CacheSlot* slot = find(key);
  if (slot == nullptr) {
    replace(oldest_in(set_of(key)), key, nullptr);
    return make_loan(framework, array, position, false);
  }
  if (Loan* stored = slot->loan; renew(stored, framework, array)) {
    return latest_at(stored->position) = stored;
  }
  // A nested call, or one on another thread, leaves the stored wrapper to the call that has it.
  const bool is_taken = slot->loan != nullptr && slot->loan->is_lent;
  Loan* loan = make_loan(framework, array, position, !is_taken);
  if (loan->snapshot != nullptr) replace(*slot, key, loan);
  return loan;
}

}  // namespace

Loan::Loan() : older(std::exchange(newest_loan, this)) {
  if (older != nullptr) older->newer = this;
}

Loan::~Loan() {
  if (older != nullptr) older->newer = newer;
  (newer != nullptr ? newer->older : newest_loan) = older;
}

Loan* lend(Framework& framework, const vb_array& array, std::size_t position) {
  Loan* latest = latest_at(position);
  return renew(latest, framework, array) ? latest : look_up(framework, array, position);
}

bool can_lend_again(const Loan& loan) {
  const View& view = view_of(loan.view);
  return loan.home != nullptr && Py_REFCNT(loan.view.ptr()) == loan.view_references &&
         view.weak_references == nullptr && !view.is_exported && loan.snapshot->still_holds();
}

bool is_on_loan(const void* address) {
  for (const Loan* loan = newest_loan; loan != nullptr; loan = loan->older) {
    if (loan->is_lent && array_of(loan->view).data == address) return true;
  }
  return false;
}

void take_back(Loan* loan, bool stores) {
  if (stores) {
    View& view = view_of(loan->view);
    drop_memory(view);
    loan->is_lent = false;
    if (loan->home != nullptr) return;  // both steps can run Python, which may have evicted it
  }
  discard(loan);
}

}  // namespace viewbridge::python
