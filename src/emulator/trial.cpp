#include "emulator/trial.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "array/blocking.hpp"
#include "array/masked_traps.hpp"
#include "record/recorded_run.hpp"

namespace viewbridge::emulator {

void Trial::run(const vb_call& call) {
  {
    const auto lock = core::lock_library();
    ++calls_;
  }
  call::check(record::run(reinterpret_cast<vb_model*>(model_.get()), &call));
}

void Trial::count_failure(const char* reason) {
  auto lock = core::lock_library();
  last_failure_ = reason;
  if (failures_++ != 0) return;
  lock.unlock();
  std::fprintf(stderr, "viewbridge: %s. Later failures are only counted. %s\n", consequence_,
               reason);
}

void Trial::add(const std::string& field, const core::Difference& difference) {
  const auto lock = core::lock_library();
  auto found = std::find_if(fields_.begin(), fields_.end(),
                            [&](const Field& one) { return one.name == field; });
  core::Difference& total =
      found != fields_.end() ? found->total : fields_.emplace_back(Field{field, {}}).total;
  total.count += difference.count;
  total.max_error = std::fmax(total.max_error, difference.max_error);
  total.squared_error += difference.squared_error;
  total.squared_value += difference.squared_value;
}

void Trial::read(void (*reader)(void*, const vb_tally*), void* context) const {
  auto lock = core::lock_library();
  const std::vector<Field> fields = fields_;
  const std::string last_failure = last_failure_;
  vb_tally tally{calls_, failures_, last_failure.c_str(), fields.size(), nullptr};
  lock.unlock();
  const core::MaskedTraps masked;
  std::vector<vb_field_error> errors;
  for (const auto& [name, total] : fields) {
    const auto count = static_cast<double>(std::max<std::int64_t>(total.count, 1));
    errors.push_back({name.c_str(), total.count, total.max_error,
                      std::sqrt(total.squared_error / count),
                      std::sqrt(total.squared_value / count)});
  }
  tally.fields = errors.data();
  reader(context, &tally);
}

}  // namespace viewbridge::emulator
