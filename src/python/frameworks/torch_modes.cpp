#include "python/frameworks/torch_modes.hpp"

#include <dlfcn.h>

#include "python/errors.hpp"
#include "python/only_instance.hpp"

namespace viewbridge::python {
namespace {

/// Through Python, these three would be a third of a call. So c10's own functions are called where
/// PyTorch exports them.
struct TorchModes {
  template <class Function>
  Function* in_c10(const char* symbol, Function* through_python) const {
    void* const found = c10 != nullptr ? dlsym(c10, symbol) : nullptr;
    return found != nullptr ? reinterpret_cast<Function*>(found) : through_python;
  }

  static nb::module_ torch() { return nb::module_::import_("torch"); }
  static bool ask_grad() { return torch().attr("is_grad_enabled")().is(Py_True); }
  static void tell_grad(bool enabled) { torch().attr("set_grad_enabled")(enabled); }
  static bool ask_inference() { return torch().attr("is_inference_mode_enabled")().is(Py_True); }

  nb::module_ loaded = torch();
  void* c10 = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
  bool (*is_grad_enabled)() = in_c10("_ZN3c108GradMode10is_enabledEv", &ask_grad);
  void (*set_grad_enabled)(bool) = in_c10("_ZN3c108GradMode11set_enabledEb", &tell_grad);
  bool (*is_inference_enabled)() = in_c10("_ZN3c1013InferenceMode10is_enabledEv", &ask_inference);
};

}  // namespace

bool exchange_grad_mode(bool enabled) {
  const TorchModes& modes = only_instance<TorchModes>();
  const bool previous = modes.is_grad_enabled();
  if (previous != enabled) modes.set_grad_enabled(enabled);
  return previous;
}

bool is_in_inference_mode() { return only_instance<TorchModes>().is_inference_enabled(); }

}  // namespace viewbridge::python
