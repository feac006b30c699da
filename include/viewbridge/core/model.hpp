#pragma once

#include <viewbridge/abi.h>

#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/call.hpp>

namespace viewbridge {
namespace detail {
class Trial;
}  // namespace detail

/// An exported network, a Python function or a C++ routine, behind one call site.
///
/// It takes Views, numbers, strings, lists, dicts and callables, from any thread, after an
/// execution space instance if you like. Copies share the model.
///
/// A name, file or argument that does not fit throws ConversionError, and a Python exception throws
/// PythonError. What a routine throws, and a Python that cannot be loaded, give std::runtime_error.
class Model {
 public:
  /// `name` is an ONNX file, or "module:function". The function's name may have dots. Only a
  /// function loads Python.
  template <class Dependence = void>
  explicit Model(const std::string& name) {
    vb_model* opened = nullptr;
    const vb_library& library = detail::library<Dependence>();
    host_runtime(detail::Late<Dependence>());
    detail::check(library.open(name.c_str(), detail::built_python, &opened));
    model_ = detail::Kept(&opened->keeper);
  }

  /// A copy of a callable whose parameters are Views, AnyViews, numbers or strings.
  template <class Routine, std::enable_if_t<detail::is_routine<std::decay_t<Routine>>, int> = 0>
  Model(std::string name, const Routine& routine)
      : model_(detail::RoutineModel<std::decay_t<Routine>>::create(std::move(name), routine)) {}
  /// The same, with no name for its messages.
  template <class Routine, std::enable_if_t<detail::is_routine<std::decay_t<Routine>>, int> = 0>
  Model(const Routine& routine) : Model("routine", routine) {}

  /// What the model returns fills the `out` arguments, in order.
  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    call<void>(arguments...);
  }

  /// Converts the result to a number, a std::string, a View, an AnyView, or a copy in a
  /// std::vector.
  template <class Result, class... Arguments>
  Result call(const Arguments&... arguments) const {
    vb_model* const model = table();
    const vb_library& library = detail::library<Result>();
    detail::Taker<Result> taker(model->name);
    detail::with_call(
        {model->name, model->needs_host_arrays != 0}, taker.request(),
        [&](const vb_call& call) { detail::check(library.run(model, &call)); }, arguments...);
    return taker.get();
  }

  /// As above. A vector or an array that is not const may be updated in place.
  template <class... Arguments, detail::IfAnyWritableContainer<Arguments...> = 0>
  void operator()(Arguments&&... arguments) const {
    call<void>(detail::keep_writable(arguments)...);
  }
  /// The same, with a result.
  template <class Result, class... Arguments, detail::IfAnyWritableContainer<Arguments...> = 0>
  Result call(Arguments&&... arguments) const {
    return call<Result>(detail::keep_writable(arguments)...);
  }

  /// The tangent-linear model of an exported network. It takes the inputs and then a tangent for
  /// each real input, and gives the tangent of each real output. It has derivatives too.
  ///
  /// A Python function or a routine has none, and throws ConversionError.
  template <class Dependence = void>
  Model tangent() const {
    return derived<Dependence>(VB_TANGENT);
  }

  /// The adjoint of an exported network. It takes the inputs and then a weight for each real
  /// output, and gives the gradient of the weighted sum for each real input. It has derivatives
  /// too.
  ///
  /// A Python function or a routine has none, and throws ConversionError.
  template <class Dependence = void>
  Model adjoint() const {
    return derived<Dependence>(VB_ADJOINT);
  }

 private:
  friend class Function;
  friend class detail::Trial;

  explicit Model(vb_model* model) : model_(&model->keeper) {}
  vb_model* table() const { return reinterpret_cast<vb_model*>(model_.get()); }

  template <class Dependence>
  Model derived(vb_derivative derivative) const {
    vb_model* made = nullptr;
    detail::check(detail::library<Dependence>().derive(table(), derivative, &made));
    return Model(made);
  }

  detail::Kept model_;
};

}  // namespace viewbridge
