#include "python/function/invocation.hpp"

#include <algorithm>
#include <utility>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "call/staging.hpp"
#include "python/frameworks/jax.hpp"
#include "python/frameworks/torch_modes.hpp"
#include "python/function/python_arguments.hpp"

namespace viewbridge::python {

using call::History;
using call::PassedArray;
using call::Usage;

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

void Invocation::draw(Sketch& sketch) const {
  Invocation rehearsal(call_, callee_, keeps_result_, &sketch);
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
  if (!may_copy && !call::checks_every_call && core::StreamScope::current() == nullptr &&
      std::none_of(sketch.arrays.begin(), sketch.arrays.end(), has_intent)) {
    return;  // whatever it does to these arrays is its right
  }
  std::vector<Usage> usages = sketch.survey(callee_.function, takes(Library::jax));
  const bool has_grad = convention_ != nullptr && convention_->grad;
  history.needs_copies = false;
  for (std::size_t number = 0; number < usages.size(); ++number) {
    Usage& usage = usages[number];
    usage.outlived = history.usage_of(number, usage.is_out).outlived;
    history.keeps_arrays |= usage.feeds_kept;
    const bool feeds_graph = usage.feeds_kept || usage.feeds_result || usage.outlived;
    history.needs_copies |= takes(Library::torch) && (usage.resizes || (has_grad && feeds_graph));
  }
  history.usages = std::move(usages);
  start_records();
}

[[gnu::noinline]] void Invocation::start_records() {
  if (may_cast_results() && !callee_.history->alarms.describe) {
    callee_.history->alarms.describe = call::describe_overflows(call_.name, flat_arguments());
  }
  care().records = std::make_shared<call::CallRecords>(*callee_.history, takes(Library::jax),
                                                       is_audited_, is_first_);
}

PyObject* Invocation::call_as_is(PyObject* keywords) {
  const std::size_t named = keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0;
  const UnderWay under_way(care_ != nullptr ? &care_->records : nullptr);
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

[[gnu::noinline]] void Invocation::enter_stream(core::Stream& stream, bool is_captured) {
  // One that Python calls in the course of a host's call stays on whatever stream is current.
  if (call_.instance == nullptr) return admit_current_streams();
  History& history = *callee_.history;
  // The function's module loaded its weights there. On SYCL, that is PyTorch's current stream.
  if (!is_captured && !std::exchange(history.has_had_stream, true)) stream.follow_default_stream();
  current_streams_.emplace(stream);
  if (is_captured) return;
  if (history.keeps_arrays) history.last_end.order_before(stream.device(), stream.handle());
  if (takes(Library::jax)) stream.wait();  // JAX has no current stream
}

[[gnu::noinline]] void Invocation::leave_stream(core::Stream& stream, bool is_captured) {
  if (!current_streams_) return;
  current_streams_->admit_latecomers();
  if (is_captured || !callee_.history->keeps_arrays) return;
  if (stream.vendor() != core::Vendor::cuda) return stream.wait();
  stream.join();
  callee_.history->last_end.set(stream.device(), stream.handle());
}

nb::object Invocation::invoke() {
  core::Stream* const stream = core::StreamScope::current();
  // Nothing runs during a capture, so that has no audit.
  const bool is_captured = stream != nullptr && core::cuda::OwnCapture::is_on_this_thread();
  if (!is_captured && callee_.history->audits_next_call()) survey();
  if (records() == nullptr && convention_ != nullptr && convention_->stages_by_type()) {
    start_records();
  }
  is_plain_ = records() == nullptr && !callee_.history->needs_copies;
  const nb::object names = pass_arguments();
  PyObject* const keywords = names.ptr();
  if (records() != nullptr) records()->begin();
  order_.before_call();
  if (stream != nullptr) enter_stream(*stream, is_captured);
  nb::object result = nb::steal(takes(Library::torch) ? call_in_grad_mode(keywords)
                                : takes(Library::jax) ? call_jax(keywords)
                                                      : call_as_is(keywords));
  const auto conclude = [&] {
    if (stream != nullptr) leave_stream(*stream, is_captured);
    order_.after_call();
    if (records() != nullptr) records()->end();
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
  if (takes(Library::torch)) care().returned.push_back(out);
  PassedArray* const argument = records() != nullptr ? records()->find(out) : nullptr;
  if (argument == nullptr) return core::CastOptions{};
  argument->has_result = true;
  if (core::same_elements(argument->seen, returned)) return std::nullopt;
  if (argument->is_narrowed() && argument->usage.feeds_result) {
    throw core::Refusal(call::mistakes::loses_digits);
  }
  argument->is_returned = true;
  const bool narrows = returned.dtype.itemsize > out->dtype.itemsize;
  if (narrows) {
    argument->alarm = callee_.history->alarms.address(core::place_of(*out), argument->number);
  }
  // Elements that only passed through the function keep their digits.
  return core::CastOptions{argument->usage.reads ? core::Written::changes : core::Written::all,
                           true, argument->alarm};
}

}  // namespace viewbridge::python
