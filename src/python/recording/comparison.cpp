#include "python/recording/comparison.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/cast.hpp"
#include "python/capsule.hpp"
#include "python/import_array.hpp"
#include "python/new_view.hpp"
#include "python/recording/call_arrays.hpp"
#include "python/recording/recorder.hpp"
#include "python/recording/snapshots.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// Of an array or a number.
nb::object numbers_on_host(nb::handle object) {
  const nb::object array =
      is_array(object) ? nb::borrow(object) : nb::module_::import_("numpy").attr("asarray")(object);
  return snapshot_on_host(import_to_copy(array).array);
}

bool is_number_or_array(nb::handle object) {
  return is_array(object) || PyNumber_Check(object.ptr()) != 0;
}

/// Distinct names, as a host would know the arrays.
std::vector<std::string> names_of(const std::vector<CallArray>& arrays) {
  std::vector<std::string> names;
  for (const CallArray& one : arrays) {
    std::string base = !one.path.empty() ? one.path : text_of(label_of(*one.array));
    if (base.empty()) base = "argument " + std::to_string(one.index + 1);
    std::string name = base;
    for (int copy = 2; std::count(names.begin(), names.end(), name) != 0; ++copy) {
      name = base + '#' + std::to_string(copy);
    }
    names.push_back(std::move(name));
  }
  return names;
}

struct ShadowCall {
  static constexpr const char* capsule_name = "viewbridge.shadow_call";

  std::vector<nb::object> copies;
  nb::object result;
};

/// Points a call's arrays at copies for a scope. Read-only ones too, since PyTorch and CuPy can
/// write to them.
class Substitution {
 public:
  explicit Substitution(std::vector<CallArray> arrays) : arrays_(std::move(arrays)) {
    for (const CallArray& one : arrays_) {
      const vb_array& array = *one.array;
      const auto twin = std::find_if(originals_.begin(), originals_.end(), [&](const auto& other) {
        return core::same_elements(other, array) && other.space == array.space &&
               other.dtype.kind == array.dtype.kind && other.dtype.itemsize == array.dtype.itemsize;
      });
      copies.push_back(twin != originals_.end() ? copies[twin - originals_.begin()]
                                                : copy_view(array, core::place_of(array)));
      originals_.push_back(array);
    }
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
      *arrays_[index].array = array_of(copies[index]);
      arrays_[index].array->readonly = originals_[index].readonly;
    }
  }
  ~Substitution() {
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
      *arrays_[index].array = originals_[index];
    }
  }
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;

  std::vector<nb::object> copies;

 private:
  std::vector<CallArray> arrays_;
  std::vector<vb_array> originals_;
};

bool are_equal(nb::handle a, nb::handle b) {
  const nb::object first = snapshot_on_host(array_of(a));
  const nb::object second = snapshot_on_host(array_of(b));
  const std::size_t bytes = core::bytes_in(array_of(first));
  return bytes == 0 || std::memcmp(array_of(first).data, array_of(second).data, bytes) == 0;
}

struct GuardedCall {
  static constexpr const char* capsule_name = "viewbridge.guarded_call";

  struct Field {
    std::string name;
    bool is_out;
    nb::object view;
    nb::object saved;
  };

  void restore() const {
    for (const Field& field : fields) {
      const vb_array& array = array_of(field.view);
      // An input may be in memory that cannot be written, or that other threads are reading.
      if (array.readonly != 0 && are_equal(field.view, field.saved)) continue;
      copy_with_event(array, array_of(field.saved));
    }
  }

  void require_finite(nb::handle result) const {
    for (const Field& field : fields) {
      if (array_of(field.view).readonly != 0) continue;
      if (core::precision_of(array_of(field.view).dtype) == 0) continue;
      const nb::object after = snapshot_on_host(array_of(field.view));
      if (!core::find_non_finite(array_of(after), nullptr)) continue;
      // What the host itself keeps in its state, such as a mask, is not the model's doing.
      if (field.is_out || core::find_non_finite(array_of(after), &array_of(snapshot_on_host(
                                                                     array_of(field.saved))))) {
        throw core::Refusal(name + ": the model wrote NaN or infinity to " + field.name + ".");
      }
    }
    if (result && is_number_or_array(result) &&
        core::find_non_finite(array_of(numbers_on_host(result)), nullptr)) {
      throw core::Refusal(name + ": the model returned NaN or infinity.");
    }
  }

  std::string name;
  std::vector<Field> fields;
};

}  // namespace

vb_difference compare(nb::handle actual, nb::handle expected, core::Tolerance tolerance) {
  if (!is_number_or_array(actual)) {
    throw core::Refusal("expected a number or an array, got " + class_name(actual) + ".");
  }
  const nb::object ours = numbers_on_host(actual);
  const nb::object theirs = numbers_on_host(expected);
  const vb_array& found = array_of(ours);
  const vb_array& wanted = array_of(theirs);
  // As for a typed result, an array of one element passes for a number.
  const bool are_numbers = core::element_count(found) == 1 && core::element_count(wanted) == 1;
  if (!are_numbers && !shape_of(found).equal(shape_of(wanted))) {
    throw core::Refusal("expected shape " + text_of(shape_of(wanted)) + ", got " +
                        text_of(shape_of(found)) + ".");
  }
  return core::difference(found, wanted, tolerance);
}

nb::object shadow_before(const vb_call& call, bool wants_result) {
  const Substitution substitution(arrays_of(call));
  return capsule_of(ShadowCall{substitution.copies, call_and_record(call, wants_result)});
}

void shadow_after(nb::handle pending, const vb_call& call, nb::handle result,
                  void (*report)(void* context, const vb_difference* field), void* context) {
  const ShadowCall& model = *contents_of<ShadowCall>(pending.ptr());
  const std::vector<CallArray> arrays = arrays_of(call);
  if (arrays.size() != model.copies.size()) {
    throw core::Refusal(call.name + std::string(": the routine changed the number of arrays."));
  }
  const std::vector<std::string> names = names_of(arrays);
  std::vector<vb_difference> fields;
  const auto add = [&](const char* name, nb::handle actual, nb::handle expected) {
    core::in_operation([&] { return call.name + (", " + std::string(name)); },
                       [&] { fields.emplace_back(compare(actual, expected, {})).name = name; });
  };
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const vb_array& array = *arrays[index].array;
    if (array.readonly != 0) continue;
    add(names[index].c_str(), model.copies[index], make_view(array, Role::lent));
  }
  if (result && is_number_or_array(result)) add("result", model.result, result);
  for (const vb_difference& field : fields) report(context, &field);
}

nb::object guard_before(const vb_call& call) {
  const std::vector<CallArray> arrays = arrays_of(call);
  const std::vector<std::string> names = names_of(arrays);
  GuardedCall guarded{call.name, {}};
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const vb_array& array = *arrays[index].array;
    // An input too, since PyTorch and CuPy can write to one before that is noticed.
    guarded.fields.push_back(
        {names[index], arrays[index].is_out, make_view(array, Role::lent), snapshot_beside(array)});
  }
  return capsule_of(std::move(guarded));
}

void guard_after(nb::handle saved, nb::handle result, bool failed) {
  const GuardedCall& guarded = *contents_of<GuardedCall>(saved.ptr());
  if (failed) {
    guarded.restore();
  } else {
    guarded.require_finite(result);
  }
}

}  // namespace viewbridge::python
