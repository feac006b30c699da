#include "python/outputs.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/assignment.hpp"
#include "core/cast.hpp"
#include "core/errors.hpp"
#include "core/requirement.hpp"
#include "python/arguments.hpp"
#include "python/checks/dropped_result.hpp"
#include "python/import_array.hpp"
#include "python/new_view.hpp"
#include "python/tools/instrumentation.hpp"

namespace viewbridge::python {
namespace {

const vb_named* name_in(const vb_argument& argument) {
  return argument.kind == VB_NAMED_ARGUMENT ? static_cast<const vb_named*>(argument.value)
                                            : nullptr;
}

vb_argument without_name(const vb_argument& argument) {
  return name_in(argument) != nullptr ? name_in(argument)->value : argument;
}

const vb_group* group_in(const vb_argument& argument) {
  const vb_argument value = without_name(argument);
  const bool is_group = value.kind == VB_LIST_ARGUMENT || value.kind == VB_DICT_ARGUMENT;
  return is_group ? static_cast<const vb_group*>(value.value) : nullptr;
}

bool has_output(const vb_argument& argument) {
  const vb_group* group = group_in(argument);
  return group != nullptr ? std::any_of(group->items, group->items + group->count, has_output)
                          : without_name(argument).kind == VB_OUT_ARGUMENT;
}

bool is_sequence(nb::handle object) {
  return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}

/// Pairs results with arguments: a sequence in order, and a dict by name.
class Matching {
 public:
  Matching(const vb_call& call, Invocation& invocation) : call_(call), invocation_(invocation) {}

  void match(const vb_group& group, nb::handle result, const Position* parent) {
    std::vector<std::size_t> outputs;
    for (std::size_t index = 0; index < group.count; ++index) {
      if (has_output(group.items[index])) outputs.push_back(index);
    }
    if (outputs.empty()) return;
    const auto descend = [&](std::size_t index, nb::handle value) {
      const vb_named* named = name_in(group.items[index]);
      const nb::object name = named != nullptr ? name_of(*named) : nb::object();
      Position position = parent != nullptr ? *parent : Position{index, name, {}, {}};
      position.enter();
      if (parent != nullptr) position.entry = name ? name : nb::int_(index);
      match(group.items[index], value, position);
    };
    // The result for a single list or dict needs no tuple around it.
    if (parent == nullptr && outputs.size() == 1 && group_in(group.items[outputs[0]]) != nullptr &&
        !is_wrapped(result)) {
      descend(outputs[0], result);
    } else if (PyDict_Check(result.ptr())) {
      for (const auto [key, value] : nb::borrow<nb::dict>(checked(PyDict_Copy(result.ptr())))) {
        descend(find(group, outputs, key, parent), value);
      }
    } else {
      const nb::tuple returned = is_sequence(result) ? nb::tuple(result) : nb::make_tuple(result);
      if (returned.size() != outputs.size()) {
        refuse(parent,
               "expected " + std::to_string(outputs.size()) + " for the out arguments, got " +
                   std::to_string(returned.size()) +
                   ". Return one array for each, and None for one that was written in place.");
      }
      for (std::size_t at = 0; at < outputs.size(); ++at) descend(outputs[at], returned[at]);
    }
  }

  void assign() {
    // The copies are made together, and each event has to end before the next begins.
    for (const auto& [destination, source, cast] : assignments_) {
      if (!core::same_elements(destination, source)) const CopyEvent event(destination, source);
    }
    core::assign_all(std::move(assignments_));
  }

 private:
  static bool is_wrapped(nb::handle result) {
    if (!PyTuple_Check(result.ptr()) || PyTuple_GET_SIZE(result.ptr()) != 1) return false;
    PyObject* item = PyTuple_GET_ITEM(result.ptr(), 0);
    return item == Py_None || is_sequence(item) || PyDict_Check(item);
  }

  [[noreturn]] void refuse(const Position* parent, const std::string& text) const {
    throw core::Refusal(std::string(call_.name) + ", result" +
                        (parent != nullptr ? " for " + name_argument(*parent) : "") + ": " + text);
  }

  std::size_t find(const vb_group& group, const std::vector<std::size_t>& outputs, nb::handle key,
                   const Position* parent) const {
    nb::list names;
    for (const std::size_t index : outputs) {
      const vb_named* named = name_in(group.items[index]);
      if (named == nullptr) continue;
      const nb::object name = name_of(*named);
      if (name.equal(key)) return index;
      names.append(name);
    }
    refuse(parent, "expected keys among the named out arguments " + text_of(names) + ", got " +
                       shown(key) + ". Correct it, or return a tuple.");
  }

  void match(const vb_argument& argument, nb::handle value, const Position& position) {
    if (value.is_none()) return;
    if (const vb_group* group = group_in(argument)) {
      match(*group, value, &position);
      return;
    }
    if (without_name(argument).kind != VB_OUT_ARGUMENT) return;
    const auto* destination = static_cast<const vb_array*>(without_name(argument).value);
    const auto name = [&] { return call_.name + (", " + name_argument(position, destination)); };
    core::in_operation(name, [&] { add(*destination, value); });
  }

  void add(const vb_array& destination, nb::handle value) {
    vb_array& source = sources_.emplace_back(import_array(value)).array;
    if (source.runtime == nullptr && source.space != VB_HOST_SPACE) source.runtime = call_.runtime;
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
      const nb::object narrowed =
          new_view(copy_pattern(destination), core::place_of(destination),
                   nb::str("viewbridge::staging"), core::Contents::undefined);
      core::cast(array_of(narrowed), source, {core::Written::all, true});
      assignments_.push_back({destination, sources_.emplace_back(import_array(narrowed)).array});
      return;
    }
    assignments_.push_back({destination, source, *cast});
  }

  const vb_call& call_;
  Invocation& invocation_;
  std::vector<Imported> sources_;
  std::vector<core::Assignment> assignments_;
};

}  // namespace

void fill_outputs(const vb_call& call, Invocation& invocation, nb::handle result) {
  if (std::none_of(call.arguments, call.arguments + call.argument_count, has_output)) {
    if (!invocation.suspects_jax()) return;
    const auto is_writable_scalar = [](const vb_argument& argument) {
      const vb_argument value = without_name(argument);
      const auto* array = static_cast<const vb_array*>(value.value);
      return value.kind == VB_ARRAY_ARGUMENT && array->rank == 0 && array->readonly == 0;
    };
    core::in_operation(call.name, [&] {
      require_no_jax_arrays(
          result,
          std::any_of(call.arguments, call.arguments + call.argument_count, is_writable_scalar));
    });
    return;
  }
  Matching matching(call, invocation);
  matching.match(vb_group{sizeof(vb_group), call.argument_count, call.arguments}, result, nullptr);
  matching.assign();
}

}  // namespace viewbridge::python
