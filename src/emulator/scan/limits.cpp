#include "emulator/scan/limits.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/text.hpp"
#include "device/copies/copy.hpp"

namespace viewbridge::emulator {

Limits::Limits(std::vector<double> pairs, bool allows_nan)
    : pairs_(std::move(pairs)), allows_nan_(allows_nan) {
  for (double& bound : pairs_) bound = std::clamp(bound, -DBL_MAX, DBL_MAX);
}

const double* Limits::pairs_on(const core::Place& gpu) const {
  const std::pair device(gpu.space, gpu.device);
  auto lock = core::lock_library();
  auto found = copies_.find(device);
  if (found == copies_.end()) {
    lock.unlock();
    const std::int64_t size = 2 * count();
    const vb_array source =
        core::describe_foreign(const_cast<double*>(pairs()), {VB_FLOAT, 8}, 1, &size, nullptr);
    const core::Buffer copy = core::take_buffer(source, gpu, "viewbridge::bounds");
    core::copy(copy.array, source);
    lock.lock();
    found = copies_.emplace(device, copy).first;
    lock.unlock();  // before the copy goes, if another thread was quicker
  }
  return static_cast<const double*>(found->second.array.data);
}

std::string Limits::text(std::int64_t element) const {
  const auto bound = [&](std::int64_t side) {
    const double value = pairs_[(count() == 1 ? 0 : 2 * element) + side];
    return core::number_text(std::abs(value) == DBL_MAX ? std::copysign(HUGE_VAL, value) : value);
  };
  return bound(0) + " to " + bound(1);
}

}  // namespace viewbridge::emulator
