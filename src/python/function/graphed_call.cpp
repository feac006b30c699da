#include "python/function/graphed_call.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include <viewbridge/python/python_end.hpp>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "call/graphs/replay_check.hpp"
#include "device/copies/checksum.hpp"
#include "python/frameworks/current_streams.hpp"
#include "python/protocols/import_array.hpp"

namespace viewbridge::python {
namespace {

nb::module_ graph_support() { return nb::module_::import_("viewbridge._graphs"); }

[[noreturn]] void refuse_graph(const vb_call& call, const std::string& cause) {
  throw core::Refusal(call.name + (": graph=True cannot replay this call: " + cause) +
                      ", or leave out graph=True.");
}

bool read_constant(PyObject* object, std::string& bytes) {
  if (object != Py_None && !PyFloat_Check(object) && !PyLong_Check(object) &&
      !PyComplex_Check(object) && !PyUnicode_Check(object)) {
    return false;
  }
  bytes += text_of(nb::repr(object)) + '\0';
  return true;
}

/// The arrays on a GPU that a function has without being given them, such as its weights.
struct OwnArrays {
  struct One {
    Imported imported;
    bool is_state = false;  // a replay has been seen to change it
  };

  explicit OwnArrays(const Callee& callee)
      : self(nb::borrow(callee.self != nullptr ? callee.self : Py_None)),
        found(graph_support().attr("arrays_of")(nb::handle(callee.function), self)) {
    std::optional<CurrentStreams> streams;  // or CuPy would order its default stream
    if (core::Stream* const stream = core::StreamScope::current()) streams.emplace(*stream);
    for (const nb::handle array : found.attr("arrays")) {
      try {
        all.push_back({import_array(array)});
      } catch (const core::Refusal&) {
        continue;  // a sparse tensor, or a type that no View has, which is held all the same
      }
    }
  }

  nb::object self;  // whose address is part of the key
  nb::object found;
  nb::object bindings;
  std::vector<One> all;
};

/// The last reference to a graph may go on a thread that has no GIL.
using KeptArrays = core::Boxed<std::unique_ptr<OwnArrays, void (*)(OwnArrays*)>>;

void delete_own_arrays(OwnArrays* arrays) {
  detail::PythonEnd::unless_too_late([](void* own) { delete static_cast<OwnArrays*>(own); },
                                     arrays);
}

/// Finds the memory that changes whenever one of the bindings does.
std::vector<std::string_view> signs_of(nb::handle bindings) {
  std::vector<std::string_view> signs;
#if PY_VERSION_HEX >= 0x030C0000
  static std::atomic<std::uint64_t> dict_changes = 0;
  static const int watcher =
      PyDict_AddWatcher([](PyDict_WatchEvent, PyObject*, PyObject*, PyObject*) {
        ++dict_changes;
        return 0;
      });
  PyErr_Clear();
  // Python 3.13.0 tells no watcher of an object's attributes.
  if (watcher < 0 || Py_Version >> 8U == 0x030D00) bindings.attr("needs_gil") = true;
  for (const nb::handle table : bindings.attr("tables")) {
    if (watcher >= 0 && PyDict_Watch(watcher, table.ptr()) != 0) throw nb::python_error();
  }
  signs.emplace_back(reinterpret_cast<const char*>(&dict_changes), sizeof(dict_changes));
#endif
  for (const nb::handle span : bindings.attr("spans")) {
    signs.emplace_back(reinterpret_cast<const char*>(nb::cast<std::uintptr_t>(span[0])),
                       nb::cast<std::size_t>(span[1]));
  }
  return signs;
}

/// Gives whether a name has got another value since the last call, which makes the graph stale.
bool notice_rebinding(call::CapturedCall& captured) {
  if (captured.is_surely_fresh()) return false;
  const nb::handle bindings = captured.bindings;
  // First, since another thread may run during the comparison.
  std::optional<std::string> signs;
  if (bindings.attr("can_be_watched")().is(Py_True)) signs = captured.read_signs();
  const bool has_changed = nb::len(bindings.attr("update")()) != 0;
  if (has_changed) captured.is_stale = true;
  captured.set_fresh_signs(captured.is_stale ? std::nullopt : std::move(signs));
  return has_changed;
}

class GraphedCall {
 public:
  GraphedCall(const vb_call& call, const Callee& callee, const call::Arguments& arguments,
              const core::Place& place, bool keeps_result, const PlainCall& plain)
      : call_(call),
        callee_(callee),
        arguments_(arguments),
        place_(place),
        keeps_result_(keeps_result),
        plain_(plain) {}

  void run_plain(const vb_call& call) const {
    const nb::object result = plain_(call);
    if (!result || result.is_none() || (!keeps_result_ && !is_number(result))) return;
    refuse_graph(call_, "the function returned a " + class_name(result) +
                            ", and a graph returns nothing. Write the result to a View");
  }

  std::shared_ptr<call::CapturedCall> capture(const core::cuda::CaptureStream& stream) const {
    auto captured = std::make_shared<call::CapturedCall>();
    captured->used = core::Kept(new KeptArrays(new OwnArrays(callee_), &delete_own_arrays));
    OwnArrays& own = own_arrays(*captured);
    own.bindings = nb::module_::import_("viewbridge._bindings")
                       .attr("Bindings")(nb::handle(callee_.function), own.self);
    captured->bindings = own.bindings.ptr();
    captured->signs = signs_of(own.bindings);
    const auto refuse = [this](const std::string& error) {
      refuse_graph(call_,
                   "its capture failed with " + error.substr(0, error.find('\n')) +
                       "\nA graph cannot hold a host wait, such as .item() or a copy to the "
                       "host, nor random numbers or a callback. Move that out of the function");
    };
    try {
      captured->graph = record(stream);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      refuse(class_name(error.value()) + ": " + text_of(error.value()));
    } catch (const std::runtime_error& error) {
      refuse(error.what());
    }
    if (OwnArrays(callee_).found.attr("has_more_than")(own.found).is(Py_True)) {
      refuse_graph(call_,
                   "the function keeps a new array in each call, which a replay would not. "
                   "Update its state in place, as in state[...] = value");
    }
    own.bindings.attr("ignore_changed")();
    return captured;
  }

  /// Does the call's work once, although both the graph and the function may run.
  void replay_and_check(call::CapturedCall& captured) const {
    if (const core::Stream* const stream = core::stream_at(place_)) {
      callee_.history->last_end.order_before(place_.device, stream->handle());
    }
    std::vector<vb_array> written;
    std::vector<std::string> names;
    for (std::size_t number = 0; number < arguments_.array_count(); ++number) {
      const call::Node& node = arguments_.array(number);
      if (node.array->readonly != 0) continue;
      written.push_back(*node.array);
      names.push_back(arguments_.mention(node));
    }
    std::vector<std::pair<OwnArrays::One*, std::uint64_t>> constants;
    for (OwnArrays::One& one : own_arrays(captured).all) {
      const vb_array& array = one.imported.array;
      if (!core::belongs_to_device(array.space) || array.device != place_.device) continue;
      if (one.is_state) {
        written.push_back(array);
      } else {
        constants.emplace_back(&one, core::checksum(array));
      }
    }
    names.resize(written.size(), "an array that the function keeps");

    call::ReplayCheck check(written);
    captured.replay(call_, place_, *callee_.history);
    bool can_rewind = true;
    for (const auto& [one, before] : constants) {
      one->is_state = core::checksum(one->imported.array) != before;
      can_rewind = can_rewind && !one->is_state;
    }
    if (!can_rewind) return;  // the next check saves that state as well
    check.rewind();
    run_plain(call_);
    if (const auto different = check.find_difference()) {
      refuse_graph(call_,
                   "a replay and a plain call gave different values for " + names[*different] +
                       ". A graph freezes random seeds, arrays on the host and what the function "
                       "itself changes in Python, so pass what changes as an argument");
    }
  }

 private:
  static OwnArrays& own_arrays(const call::CapturedCall& captured) {
    return *KeptArrays::in(captured.used.get());
  }

  std::unique_ptr<core::cuda::Graph> record(const core::cuda::CaptureStream& stream) const {
    const vb_instance instance{place_.device, 0, stream.get(), nullptr, nullptr};
    vb_call on_stream = call_;
    on_stream.instance = &instance;
    core::cuda::Capture capture(place_.device, stream);
    std::exception_ptr failure;
    graph_support().attr("with_own_memory")(
        reinterpret_cast<std::uintptr_t>(stream.get()), place_.device,
        nb::cpp_function([&] { failure = run_captured(on_stream); }));
    if (failure) std::rethrow_exception(failure);
    return capture.end();
  }

  /// Its exception does not pass through Python, which would change its type.
  std::exception_ptr run_captured(const vb_call& call) const {
    try {
      run_plain(call);
      return nullptr;
    } catch (const std::exception&) {
      return std::current_exception();
    }
  }

  const vb_call& call_;
  const Callee& callee_;
  const call::Arguments& arguments_;
  core::Place place_;
  bool keeps_result_;
  const PlainCall& plain_;
};

}  // namespace

nb::object call_with_graphs(const vb_call& call, const Callee& callee, bool keeps_result,
                            const PlainCall& plain) {
  call::GraphCache& graphs = *callee.graphs;
  const call::Arguments arguments(
      call, [](PyObject* object) { return is_view(object) ? &array_of(object) : nullptr; });
  const call::GraphKey key(call, arguments, callee.self, &read_constant);
  // Inside another function's capture, this one is simply part of that graph.
  if (core::cuda::OwnCapture::is_on_this_thread()) return plain(call);
  if (!key.obstacle.empty()) refuse_graph(call, key.obstacle);
  std::shared_ptr<call::CapturedCall> captured = key.place ? graphs.find(key) : nullptr;
  const bool has_changed = captured != nullptr && notice_rebinding(*captured);
  const bool has_graph = key.place && captured != nullptr && !captured->is_stale;
  if (has_graph && captured->try_replay(call, *key.place, *callee.history)) return nb::none();
  require_no_host_capture(call, "Make the same call twice before the capture begins.");
  if (!key.place) return plain(call);

  const GraphedCall graphed(call, callee, arguments, *key.place, keeps_result, plain);
  // A plain call loads the kernels and builds the caches that a capture needs, or reports an
  // overflow. With a name that changes in every step, all calls are plain.
  if (has_changed || !graphs.has_seen(key) || callee.history->alarms.is_any_set()) {
    graphed.run_plain(call);
    graphs.store(key, graphs.find(key));
    return nb::none();
  }
  if (!has_graph) captured = graphed.capture(graphs.capture_stream(key.place->device, key.stream));
  graphs.store(key, nullptr);  // until it has passed
  graphed.replay_and_check(*captured);
  ++captured->replays;
  notice_rebinding(*captured);  // so that the next call needs no GIL
  graphs.store(key, std::move(captured));
  return nb::none();
}

bool try_replay(const vb_call& call, const Callee& callee) {
  const core::StreamScope scope(call);
  const call::Arguments arguments(call);
  const call::GraphKey key(call, arguments, callee.self, nullptr);
  if (!key.place || !key.obstacle.empty()) return false;
  const std::shared_ptr<call::CapturedCall> captured = callee.graphs->find(key);
  return captured != nullptr && captured->is_surely_fresh() &&
         captured->try_replay(call, *key.place, *callee.history);
}

void require_no_host_capture(const vb_call& call, const char* remedy) {
  const core::Stream* const stream = core::StreamScope::current();
  if (stream == nullptr || !stream->is_capturing()) return;
  throw core::Refusal(call.name +
                      std::string(": the instance is being captured into a CUDA graph, and this "
                                  "call has no graph to add to that. ") +
                      remedy);
}

}  // namespace viewbridge::python
