#include "emulator/shadow.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/masked_traps.hpp"
#include "array/ownership.hpp"
#include "call/arguments.hpp"
#include "call/observed_result.hpp"
#include "call/values.hpp"
#include "device/buffer.hpp"

namespace viewbridge::emulator {
namespace {

struct ShadowCall {
  std::vector<core::Buffer> copies;
  core::Buffer result;
};

/// Points a call's arrays at copies for a scope. Read-only ones too, since PyTorch and CuPy can
/// write to them.
class Substitution {
 public:
  Substitution(const call::Arguments& arguments, std::vector<core::Buffer>& copies)
      : arguments_(arguments) {
    for (std::size_t number = 0; number < arguments.array_count(); ++number) {
      const vb_array& array = slot(number);
      const auto twin = std::find_if(originals_.begin(), originals_.end(), [&](const auto& other) {
        return core::same_elements(other, array) && other.space == array.space &&
               core::same_dtype(other.dtype, array.dtype);
      });
      copies.push_back(twin != originals_.end() ? copies[twin - originals_.begin()]
                                                : labelled_copy(array));
      originals_.push_back(array);
    }
    for (std::size_t number = 0; number < originals_.size(); ++number) {
      slot(number) = copies[number].array;
      slot(number).readonly = originals_[number].readonly;
    }
  }
  ~Substitution() {
    for (std::size_t number = 0; number < originals_.size(); ++number)
      slot(number) = originals_[number];
  }
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;

 private:
  /// The model, and its errors, know it by the original's label.
  static core::Buffer labelled_copy(const vb_array& array) {
    const core::Buffer copy = core::snapshot_beside(array);
    auto* labelled =
        new core::Boxed<std::pair<core::Kept, std::string>>(copy.keeper, core::label_of(array));
    labelled->label = labelled->value.second.c_str();
    core::Buffer buffer{copy.array, core::Kept(labelled)};
    buffer.array.keeper = labelled;
    return buffer;
  }

  vb_array& slot(std::size_t number) const {
    return *static_cast<vb_array*>(arguments_.array(number).value.value);
  }

  const call::Arguments& arguments_;
  std::vector<vb_array> originals_;
};

}  // namespace

core::Difference compare(const vb_array& actual, const vb_array& expected,
                         core::Tolerance tolerance) {
  const bool are_numbers = core::element_count(actual) == 1 && core::element_count(expected) == 1;
  if (!are_numbers && !std::equal(actual.extents, actual.extents + actual.rank, expected.extents,
                                  expected.extents + expected.rank)) {
    throw core::Refusal("expected shape " + core::tuple_text(expected.extents, expected.rank) +
                        ", got " + core::tuple_text(actual.extents, actual.rank) + ".");
  }
  const core::Buffer ours = core::snapshot_on_host(actual);
  const core::Buffer theirs = core::snapshot_on_host(expected);
  const core::MaskedTraps masked;
  return core::difference(ours.array, theirs.array, tolerance);
}

core::Kept shadow_before(Trial& trial, const vb_call& call) {
  core::Kept pending(new core::Boxed<ShadowCall>);
  ShadowCall& shadow = core::Boxed<ShadowCall>::in(pending.get());
  const call::ObservedCall observed(call, [&](const vb_argument& result) {
    if (const auto array = call::numbers_in(result)) shadow.result = core::snapshot_on_host(*array);
  });
  const bool has_succeeded = trial.attempt([&] {
    const call::Arguments arguments(call);
    const Substitution substitution(arguments, shadow.copies);
    trial.run(observed.call);
  });
  return has_succeeded ? pending : core::Kept();
}

void shadow_after(Trial& trial, vb_keeper* pending, const vb_call& call,
                  const vb_argument& result) {
  const ShadowCall& shadow = core::Boxed<ShadowCall>::in(pending);
  trial.attempt([&] {
    const call::Arguments arguments(call);
    if (arguments.array_count() != shadow.copies.size()) {
      throw core::Refusal(call.name + std::string(": the routine changed the number of arrays."));
    }
    std::vector<std::pair<std::string, core::Difference>> fields;
    const auto add = [&](const std::string& name, const core::Buffer& actual,
                         const vb_array& expected) {
      core::in_operation([&] { return call.name + (", " + name); },
                         [&] {
                           if (!actual)
                             throw core::Refusal("expected a number or an array, got nothing.");
                           fields.emplace_back(name, compare(actual.array, expected, {}));
                         });
    };
    const std::vector<std::string> names = arguments.field_names();
    for (std::size_t number = 0; number < names.size(); ++number) {
      const vb_array& array = *arguments.array(number).array;
      if (array.readonly == 0) add(names[number], shadow.copies[number], array);
    }
    if (const auto expected = call::numbers_in(result)) add("result", shadow.result, *expected);
    const core::MaskedTraps masked;
    for (const auto& [name, difference] : fields) trial.add(name, difference);
  });
}

}  // namespace viewbridge::emulator
