#include "python/invocation.hpp"

#include <algorithm>
#include <utility>

#include "core/array.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/frameworks/jax.hpp"
#include "python/frameworks/torch.hpp"
#include "python/staging.hpp"

namespace viewbridge::python {
namespace {

/// -1 if it is not there. Two of them may well be equal.
Py_ssize_t place_among_hosts(PyObject* container) {
  Py_ssize_t place = PyList_GET_SIZE(hosts_containers()) - 1;
  while (place >= 0 && PyList_GET_ITEM(hosts_containers(), place) != container) --place;
  return place;
}

}  // namespace

PyObject* hosts_containers() {
  static PyObject* const containers = PyList_New(0);
  return containers;
}

bool is_hosts_container(PyObject* object) { return place_among_hosts(object) >= 0; }

void Invocation::drop_held() {
  while (containers_.size() != 0) {
    PySequence_DelItem(hosts_containers(), place_among_hosts(containers_.pop_back()));
  }
  for (PyObject* object : held_) Py_DECREF(object);
  held_.clear();
}

void Invocation::release() {
  drop_held();  // first, or an array in a list would count as kept
  // A tensor that was not reviewed may have been written.
  for (Loan* loan : loans_) take_back(loan, !takes(Library::torch) && can_lend_again(*loan));
  loans_.clear();
}

PyObject* Invocation::hold(nb::object object) {
  held_.push_back(object.ptr());
  return object.release().ptr();
}

nb::object Invocation::pass_arguments() {
  if (callee_.self != nullptr) push(convert(callee_.self));
  return caller_.pass_arguments(*this);
}

void Invocation::draw(Sketch& sketch) const {
  Invocation rehearsal(caller_, callee_, &sketch);
  const nb::object keywords = rehearsal.pass_arguments();
  PyObject* const* first_named = rehearsal.stack_.end() - (keywords ? nb::len(keywords) : 0);
  for (PyObject* const* one = rehearsal.stack_.begin() + 1; one != rehearsal.stack_.end(); ++one) {
    if (one < first_named) {
      sketch.unnamed.append(nb::handle(*one));
    } else {
      sketch.named[keywords[one - first_named]] = nb::handle(*one);
    }
  }
}

[[gnu::noinline]] void Invocation::survey() {
  History& history = *callee_.history;
  is_audited_ = true;
  is_first_ = history.is_first_call();
  Sketch sketch;
  draw(sketch);
  const auto has_intent = [](const Sketch::Array& one) {
    return one.is_out || one.array.readonly != 0;
  };
  const bool may_copy =
      convention_ != nullptr && (convention_->stages_by_type() || takes(Library::torch));
  if (!may_copy && !checks_every_call &&
      std::none_of(sketch.arrays.begin(), sketch.arrays.end(), has_intent)) {
    return;  // whatever it does to these arrays is its right
  }
  std::vector<Usage> usages = sketch.survey(callee_.function, takes(Library::jax));
  history.needs_copies = false;
  for (std::size_t number = 0; number < usages.size(); ++number) {
    Usage& usage = usages[number];
    usage.outlived = history.usage_of(number, usage.is_out).outlived;
    const bool feeds_graph = usage.feeds_kept || usage.feeds_result || usage.outlived;
    history.needs_copies |=
        takes(Library::torch) && (usage.resizes || (convention_->grad && feeds_graph));
  }
  history.usages = std::move(usages);
  start_records();
}

[[gnu::noinline]] void Invocation::start_records() {
  records_ = std::make_shared<CallRecords>(convention_, *callee_.history, is_audited_, is_first_);
}

PyObject* Invocation::convert(PyObject* object) {
  if (convention_ == nullptr) return object;
  if (is_view(object)) return convert(array_of(object), false);
  return is_hosts_container(object) ? convert_entries(object) : object;
}

PyObject* Invocation::new_container(bool is_dict) {
  PyObject* container = hold(checked(is_dict ? PyDict_New() : PyList_New(0)));
  if (sketch_ != nullptr) {
    sketch_->containers.append(nb::handle(container));
  } else if (convention_ == nullptr) {
    if (PyList_Append(hosts_containers(), container) != 0) throw nb::python_error();
    containers_.push_back(container);
  }
  return container;
}

[[gnu::noinline]] PyObject* Invocation::convert_entries(nb::handle container) {
  if (Py_EnterRecursiveCall(" in a list or dict that holds itself") != 0) throw nb::python_error();
  const std::unique_ptr<void, void (*)(void*)> leave(this, [](void*) { Py_LeaveRecursiveCall(); });
  // One copy keeps the Views alive, since a conversion lets other threads run.
  const nb::handle given = hold(container.attr("copy")());
  const nb::handle converted = hold(given.attr("copy")());
  if (sketch_ != nullptr) sketch_->containers.append(converted);
  const nb::object entries = PyDict_CheckExact(given.ptr())
                                 ? given.attr("items")()
                                 : nb::handle(reinterpret_cast<PyObject*>(&PyEnum_Type))(given);
  position.enter();
  for (const nb::handle entry : entries) {
    const nb::object key = position.entry = entry[0];
    converted[key] = nb::handle(convert(nb::object(entry[1]).ptr()));
  }
  position.leave();
  return converted.ptr();
}

[[gnu::noinline]] PyObject* Invocation::convert_with_care(const vb_array& given, bool is_out) {
  if (sketch_ != nullptr) return hold(sketch_->add(given, position, is_out));
  const vb_array* array = &given;
  if (!is_plain_) {
    const Usage usage = callee_.history->usage_of(array_count_, is_out);
    const bool is_immutable = takes(Library::jax);
    bool needs_copy = false;
    vb_dtype dtype = given.dtype;
    if (convention_ != nullptr) {
      needs_copy = needs_own_copy(*convention_, usage, given, caller_.keeps_result) ||
                   (is_immutable && !jax_can_share(given));
      dtype = staged_dtype(*convention_, position, callee_.self != nullptr ? 1 : 0, dtype);
    }
    if (needs_copy && records_ == nullptr) start_records();
    if (records_ != nullptr) {
      const bool is_writable = given.readonly == 0 && !is_immutable;
      PassedArray argument{&given,   array_count_, given,       given,
                           position, usage,        is_writable, make_view(given, Role::lent)};
      array = &records_->add(std::move(argument), dtype, needs_copy).seen;
    }
  }
  if (is_borrowed(*array) && core::element_count(*array) != 0) {
    Token& token = tokens_.emplace_back(Token{array_count_, *array, nb::list()});
    token.array.owner = token.owner.ptr();
    array = &token.array;
  }
  return wrap(*array, &given, is_out);
}

[[gnu::noinline]] PyObject* Invocation::wrap_as_view(const vb_array& array) {
  // The host waits only if the function goes on to ask for a host array.
  if (core::device_can_read(array.space)) order_.add(array, core::Side::device);
  return hold(make_view(array, Role::shared));
}

PyObject* Invocation::call_as_is(PyObject* keywords) {
  const std::size_t named = keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0;
  const UnderWay under_way(records_);
  return PyObject_Vectorcall(callee_.function, stack_.begin() + 1,
                             (stack_.size() - 1 - named) | PY_VECTORCALL_ARGUMENTS_OFFSET,
                             keywords);
}

PyObject* Invocation::call_in_grad_mode(PyObject* keywords) {
  const bool previous = exchange_grad_mode(convention_->grad);
  nb::object result = nb::steal(call_as_is(keywords));
  const nb::error_scope pending;
  exchange_grad_mode(previous);
  return result.release().ptr();
}

/// JAX computes after a call returns, on threads of its own that no event covers.
[[gnu::noinline]] PyObject* Invocation::call_jax(PyObject* keywords) {
  if (loans_.size() == 0) return call_as_is(keywords);
  const auto on_gpu = [](const Loan* loan) { return loan->side == core::Side::device; };
  Loan* const* leader = std::find_if(loans_.begin(), loans_.end(), on_gpu);
  const nb::object scope =
      leader != loans_.end() ? enter_jax_device((*leader)->wrapper) : nb::object();
  nb::object result = nb::steal(call_as_is(keywords));

  const nb::error_scope pending;
  if (scope) scope.attr("__exit__")(nb::none(), nb::none(), nb::none());
  if (result) wait_for_jax(result);
  drop_held();
  for (Loan* loan : loans_) loan->wrapper.reset();
  // A computation that is not part of the result may still be reading an argument.
  for (const core::Side side : {core::Side::host, core::Side::device}) {
    const auto is_in_use = [side](const Loan* loan) {
      return loan->side == side && Py_REFCNT(loan->view.ptr()) > 1;
    };
    if (std::any_of(loans_.begin(), loans_.end(), is_in_use)) wait_for_all_of_jax(side);
  }
  return result.release().ptr();
}

nb::object Invocation::call() {
  if (callee_.history->audits_next_call()) survey();
  if (records_ == nullptr && convention_ != nullptr && convention_->stages_by_type()) {
    start_records();
  }
  is_plain_ = records_ == nullptr && !callee_.history->needs_copies;
  const nb::object names = pass_arguments();
  PyObject* const keywords = names.ptr();
  if (records_ != nullptr) records_->begin();
  order_.before_call();
  nb::object result = nb::steal(takes(Library::torch) ? call_in_grad_mode(keywords)
                                : takes(Library::jax) ? call_jax(keywords)
                                                      : call_as_is(keywords));
  const auto conclude = [this] {
    order_.after_call();
    if (records_ != nullptr) records_->end();
  };
  if (!result.is_valid()) {
    nb::python_error error;
    conclude();  // the function may have queued work before it raised
    throw std::move(error);
  }
  conclude();
  return result;
}

std::optional<core::CastOptions> Invocation::note_returned(const vb_array* out,
                                                           const vb_array& returned) {
  if (takes(Library::torch)) returned_.push_back(out);
  PassedArray* const argument = records_ != nullptr ? records_->find(out) : nullptr;
  if (argument == nullptr) return core::CastOptions{};
  argument->has_result = true;
  if (core::same_elements(argument->seen, returned)) return std::nullopt;
  if (argument->is_narrowed() && argument->usage.feeds_result) {
    throw core::Refusal(mistakes::loses_digits);
  }
  argument->is_returned = true;
  const bool narrows = returned.dtype.itemsize > out->dtype.itemsize;
  if (narrows) argument->alarm = callee_.history->alarms.for_array(*out, argument->number);
  // Elements that only passed through the function keep their digits.
  return core::CastOptions{argument->usage.reads ? core::Written::changes : core::Written::all,
                           true, argument->alarm};
}

}  // namespace viewbridge::python
