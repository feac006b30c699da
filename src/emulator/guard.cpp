#include "emulator/guard.hpp"

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "array/array.hpp"
#include "array/masked_traps.hpp"
#include "array/ownership.hpp"
#include "call/arguments.hpp"
#include "call/observed_result.hpp"
#include "call/values.hpp"
#include "device/buffer.hpp"
#include "device/cast.hpp"
#include "device/events.hpp"

namespace viewbridge::emulator {
namespace {

struct SavedField {
  vb_array array;
  core::Holder holder;  // since a callback may resize the host's View
  core::Buffer saved;
};

/// What is not finite in `before` is the host's own, such as a mask.
bool has_new_non_finite(const vb_array& array, const vb_array* before) {
  if (core::precision_of(array.dtype) == 0) return false;
  const core::MaskedTraps masked;
  const core::Buffer now = core::snapshot_on_host(array);
  if (!core::find_non_finite(now.array, nullptr)) return false;
  if (before == nullptr) return true;
  const core::Buffer old = core::snapshot_on_host(*before);
  return core::find_non_finite(now.array, &old.array).has_value();
}

void restore(const SavedField& field) {
  // An input may be in memory that cannot be written, or that other threads are reading.
  if (field.array.readonly != 0) {
    const core::Buffer now = core::snapshot_on_host(field.array);
    const core::Buffer old = core::snapshot_on_host(field.saved.array);
    if (std::memcmp(now.array.data, old.array.data, core::bytes_in(now.array)) == 0) return;
  }
  core::copy_with_event(field.array, field.saved.array);
}

}  // namespace

bool guard(Trial& trial, const vb_call& call) {
  const call::Arguments arguments(call);
  const std::vector<std::string> names = arguments.field_names();
  std::vector<SavedField> fields;
  // Inputs too, since PyTorch and CuPy can write to one before that is noticed.
  for (std::size_t number = 0; number < names.size(); ++number) {
    const vb_array& array = *arguments.array(number).array;
    fields.push_back({array, core::Holder(array), core::snapshot_beside(array)});
  }
  const call::ObservedCall observed(call, [&](const vb_argument& result) {
    const auto numbers = call::numbers_in(result);
    if (numbers && has_new_non_finite(*numbers, nullptr)) {
      throw core::Refusal(call.name + std::string(": the model returned NaN or infinity."));
    }
  });
  const bool has_succeeded = trial.attempt([&] {
    trial.run(observed.call);
    for (std::size_t number = 0; number < names.size(); ++number) {
      const SavedField& field = fields[number];
      const vb_array* before = arguments.array(number).is_out() ? nullptr : &field.saved.array;
      if (field.array.readonly == 0 && has_new_non_finite(field.array, before)) {
        throw core::Refusal(call.name + (": the model wrote NaN or infinity to " + names[number]) +
                            ".");
      }
    }
  });
  if (has_succeeded) return true;
  for (const SavedField& field : fields) restore(field);
  return false;
}

}  // namespace viewbridge::emulator
