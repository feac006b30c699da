// A model whose failures are counted, and do not reach the simulation.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include <viewbridge/core/model.hpp>

namespace viewbridge {

/// A model's error in one field, over all calls. It is infinite once only one side had NaN.
struct FieldError {
  std::string name;
  std::int64_t count = 0;  // of the elements that were compared
  double max_error = 0;
  double rms_error = 0;
  double rms_value = 0;  // of the routine's finite values
};

namespace detail {

struct Tally {
  std::int64_t calls = 0;
  std::int64_t failures = 0;
  std::string last_failure;
  std::vector<FieldError> fields;
};

class Trial {
 public:
  /// `consequence` ends the warning for the first failure.
  Trial(Model model, const char* consequence) : model_(std::move(model)) {
    check(library().begin_trial(model_.table(), consequence, state_.receive()));
  }

  static const vb_library& library() { return *known_library.load(); }
  const char* name() const { return model_.table()->name; }
  vb_keeper* state() const { return state_.get(); }
  CallSite site(bool only_looks) const {
    return {name(), model_.table()->needs_host_arrays != 0, only_looks};
  }

  Tally tally() const {
    Tally copy;
    const auto read = [](void* context, const vb_tally* tally) {
      Tally& to = *static_cast<Tally*>(context);
      to = {tally->calls, tally->failures, tally->last_failure, {}};
      for (std::size_t index = 0; index < tally->field_count; ++index) {
        const vb_field_error& one = tally->fields[index];
        to.fields.push_back({one.name, one.count, one.max_error, one.rms_error, one.rms_value});
      }
    };
    library().read_trial(state(), read, &copy);
    return copy;
  }

 private:
  Model model_;
  Kept state_;
};

}  // namespace detail
}  // namespace viewbridge
