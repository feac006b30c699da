#include "python/function/outputs.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "device/copies/assignment.hpp"
#include "device/copies/cast.hpp"
#include "device/events.hpp"
#include "device/memory/buffer.hpp"
#include "python/function/abi_values.hpp"
#include "python/function/dropped_result.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/arguments.hpp"

namespace viewbridge::python {
namespace {

using call::Node;

bool is_sequence(nb::handle object) {
  return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}

/// Pairs results with arguments: a sequence in order, and a dict by name.
class Matching {
 public:
  Matching(const vb_call& call, Invocation& invocation)
      : call_(call),
        invocation_(invocation),
        arguments_(invocation.flat_arguments()),
        outputs_(arguments_.nodes().size() + 1) {
    const std::vector<Node>& nodes = arguments_.nodes();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (node->is_out() || !outputs_of(&*node).empty())
        outputs_[node->parent + 1].push_back(&*node);
    }
    for (std::vector<const Node*>& outputs : outputs_) std::reverse(outputs.begin(), outputs.end());
  }

  bool has_outputs() const { return !outputs_[0].empty(); }

  bool has_writable_scalar() const {
    return std::any_of(arguments_.nodes().begin(), arguments_.nodes().end(), [](const Node& node) {
      return node.array != nullptr && node.array->rank == 0 && node.array->readonly == 0;
    });
  }

  /// `parent` is null for the call itself.
  void match_entries(const Node* parent, nb::handle result) {
    const std::vector<const Node*>& outputs = outputs_of(parent);
    // The result for a single list or dict needs no tuple around it.
    if (parent == nullptr && outputs.size() == 1 && outputs[0]->is_group() && !is_wrapped(result)) {
      match(*outputs[0], result);
    } else if (PyDict_Check(result.ptr())) {
      nb::dict named;
      for (const Node* const& output : outputs) {
        if (output->name != nullptr) named[name_of(*output->name)] = &output - outputs.data();
      }
      for (const auto [key, value] : nb::borrow<nb::dict>(checked(PyDict_Copy(result.ptr())))) {
        if (!named.contains(key)) {
          refuse(parent, "expected keys among the named out arguments " + text_of(named.keys()) +
                             ", got " + shown(key) + ". Correct it, or return a tuple.");
        }
        match(*outputs[nb::cast<std::size_t>(named[key])], value);
      }
    } else {
      const nb::tuple returned = is_sequence(result) ? nb::tuple(result) : nb::make_tuple(result);
      if (returned.size() != outputs.size()) {
        refuse(parent,
               "expected " + std::to_string(outputs.size()) + " for the out arguments, got " +
                   std::to_string(returned.size()) +
                   ". Return one array for each, and None for one that was written in place.");
      }
      for (std::size_t at = 0; at < outputs.size(); ++at) match(*outputs[at], returned[at]);
    }
  }

  void assign() {
    // The copies are made together, and each event has to end before the next begins.
    for (const auto& [destination, source, cast] : assignments_) {
      if (!core::same_elements(destination, source))
        const core::CopyEvent event(destination, source);
    }
    core::assign_all(std::move(assignments_));
    const core::Stream* const stream = core::StreamScope::current();
    if (stream != nullptr && may_be_reused_) stream->wait();
  }

 private:
  /// Its entries that are or hold an out argument.
  const std::vector<const Node*>& outputs_of(const Node* parent) const {
    return outputs_[parent != nullptr ? parent - arguments_.nodes().data() + 1 : 0];
  }

  static bool is_wrapped(nb::handle result) {
    if (!PyTuple_Check(result.ptr()) || PyTuple_GET_SIZE(result.ptr()) != 1) return false;
    PyObject* item = PyTuple_GET_ITEM(result.ptr(), 0);
    return item == Py_None || is_sequence(item) || PyDict_Check(item);
  }

  [[noreturn]] void refuse(const Node* parent, const std::string& text) const {
    throw core::Refusal(std::string(call_.name) + ", result" +
                        (parent != nullptr ? " for " + arguments_.mention(*parent) : "") + ": " +
                        text);
  }

  void match(const Node& node, nb::handle value) {
    if (value.is_none()) return;
    if (node.is_group()) return match_entries(&node, value);
    core::in_operation([&] { return call_.name + (", " + arguments_.mention(node)); },
                       [&] { add(*node.array, value); });
  }

  void add(const vb_array& destination, nb::handle value) {
    vb_array& source = sources_.emplace_back(import_array(value)).array;
    if (source.runtime == nullptr && source.space != VB_HOST_SPACE) source.runtime = call_.runtime;
    may_be_reused_ =
        may_be_reused_ || (core::device_can_read(source.space) && !is_freed_in_stream_order(value));
    vb_array expected = destination;
    if (invocation_.may_cast_results() && core::can_cast(expected.dtype, source.dtype)) {
      expected.dtype = source.dtype;
      core::require_natural_alignment(source);
    }
    core::require_copyable(expected, source);
    const std::optional<core::CastOptions> cast = invocation_.note_returned(&destination, source);
    if (!cast) return;
    if (source.dtype.itemsize > destination.dtype.itemsize && cast->alarm == nullptr) {
      // An overflow has to show before any argument is written.
      const core::Buffer& narrowed = narrowed_.emplace_back(core::take_buffer(
          core::copy_pattern(destination), core::place_of(destination), "viewbridge::staging"));
      core::cast(narrowed.array, source, {core::Written::all, true});
      assignments_.push_back({destination, narrowed.array});
      return;
    }
    assignments_.push_back({destination, source, *cast});
  }

  const vb_call& call_;
  Invocation& invocation_;
  call::Arguments arguments_;
  std::vector<std::vector<const Node*>> outputs_;  // of the call, and then of each node
  std::vector<Imported> sources_;
  std::vector<core::Buffer> narrowed_;
  std::vector<core::Assignment> assignments_;
  bool may_be_reused_ = false;  // a source's memory, on another stream, as soon as it is dropped
};

}  // namespace

void fill_outputs(const vb_call& call, Invocation& invocation, nb::handle result) {
  Matching matching(call, invocation);
  if (matching.has_outputs()) {
    matching.match_entries(nullptr, result);
    matching.assign();
  } else if (invocation.suspects_jax()) {
    core::in_operation(call.name,
                       [&] { require_no_jax_arrays(result, matching.has_writable_scalar()); });
  }
}

}  // namespace viewbridge::python
