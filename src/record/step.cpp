#include "record/step.hpp"

#include <optional>

#include "array/blocking.hpp"

namespace viewbridge::record {
namespace {

Step step_of_process;
thread_local std::optional<Step> step_of_thread;

}  // namespace

void set_step(std::int64_t number, double time) {
  step_of_thread = Step{number, time};
  const auto lock = core::lock_library();
  step_of_process = *step_of_thread;
}

Step current_step() {
  if (step_of_thread) return *step_of_thread;
  const auto lock = core::lock_library();
  return step_of_process;
}

}  // namespace viewbridge::record
