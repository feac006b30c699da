#pragma once

#include <optional>
#include <string>
#include <viewbridge/core/model.hpp>
#include <viewbridge/kokkos/views.hpp>
#include <viewbridge/python/api.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/python/lookup.hpp>
#include <viewbridge/python/object.hpp>

namespace viewbridge {

/// A Python callable that takes Views, numbers, strings, lists, dicts and callables, from any
/// thread.
///
/// With an execution space instance as first argument, the function runs on that instance's stream,
/// and waits for nothing else. Without, the call is ordered against the whole device.
class Function {
 public:
  /// Imports `module` and looks up `attribute`, which may contain dots.
  Function(const std::string& module, const std::string& attribute)
      : name_(module + "." + attribute) {
    const Gil gil;
    detail::api();
    adopt(detail::find_callable(
        name_, detail::checked(PyImport_ImportModule(module.c_str()), name_.c_str()), attribute));
  }

  /// Looks up a method, or any callable attribute, and keeps `object` alive.
  Function(const Object& object, const std::string& attribute) {
    const Gil gil;
    detail::api();
    name_ = (object ? Py_TYPE(object.get())->tp_name : "viewbridge::Function") + ("." + attribute);
    adopt(detail::find_callable(name_, object, attribute));
  }

  /// Adds a reference of its own.
  explicit Function(PyObject* callable) {
    const Gil gil;
    detail::api();
    detail::require_callable("viewbridge::Function", callable);
    name_ = detail::name_of(callable);
    adopt(Object::borrow(callable));
  }

  /// Returned arrays fill the `out` arguments, in order. Any other result is dropped.
  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    call<void>(arguments...);
  }

  /// Converts the result to a number, a std::string, a View or an Object.
  template <class Result, class... Arguments>
  Result call(const Arguments&... arguments) const {
    std::optional<Gil> gil;
    if (!replaying_) gil.emplace();
    detail::Taker<Result> taker(name_.c_str());
    const auto run = [&](const vb_call& call) {
      if (replaying_)
        return detail::check(detail::library<Result>().run(replaying_->table(), &call));
      detail::check(detail::api().call(callable_.get(), &call), call.name);
    };
    detail::with_call({name_.c_str(), needs_host_arrays_}, taker.request(), run, arguments...);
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

  /// The same callable, for whatever takes any kind of model.
  operator Model() const {
    const Gil gil;
    vb_model* model = nullptr;
    detail::check(detail::api().make_model(callable_.get(), name_.c_str(), &model), name_.c_str());
    return Model(model);
  }

 private:
  void adopt(Object callable) {
    callable_ = std::move(callable);
    detail::check(detail::api().announce(callable_.get(), name_.c_str()), name_.c_str());
    needs_host_arrays_ = detail::api().needs_host_arrays(callable_.get()) != 0;
    if (detail::api().replays_graphs(callable_.get()) != 0) replaying_ = operator Model();
  }

  std::string name_;
  Object callable_;
  std::optional<Model> replaying_;  // takes the GIL only when it has no graph for a call
  bool needs_host_arrays_ = false;
};

}  // namespace viewbridge
