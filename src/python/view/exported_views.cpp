#include "python/view/exported_views.hpp"

#include <map>
#include <utility>

#include "array/array.hpp"

namespace viewbridge::python {
namespace {

using Key = std::pair<const void*, const void*>;  // the data, then the description

/// Guarded by the GIL. Never destroyed, since Views may die during exit.
std::map<Key, const vb_array*>& exported() {
  static auto* const arrays = new std::map<Key, const vb_array*>;
  return *arrays;
}

}  // namespace

void add_exported(const vb_array& array) { exported().emplace(Key(array.data, &array), &array); }

void remove_exported(const vb_array& array) { exported().erase(Key(array.data, &array)); }

const vb_array* find_exported(const vb_array& array) {
  for (auto entry = exported().lower_bound(Key(array.data, nullptr));
       entry != exported().end() && entry->first.first == array.data; ++entry) {
    if (core::contains(*entry->second, array)) return entry->second;
  }
  return nullptr;
}

}  // namespace viewbridge::python
