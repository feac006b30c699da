#pragma once

#include <memory>

namespace viewbridge::python {

/// The one `T`, which is never destroyed. A static initializer would deadlock, since an import can
/// release the GIL.
template <class T>
T& only_instance() {
  static T* instance = nullptr;
  if (instance == nullptr) {
    auto made = std::make_unique<T>();
    if (instance == nullptr) instance = made.release();
  }
  return *instance;
}

}  // namespace viewbridge::python
