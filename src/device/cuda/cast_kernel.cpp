#include "device/cuda/cast_kernel.hpp"

#include <map>
#include <string>
#include <viewbridge/core/strided_casts.hpp>

#include "array/blocking.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::cuda {
namespace {

constexpr const char* cast_source = R"(
#define VIEWBRIDGE_AT_RUN_TIME
namespace std {
using int64_t = long long;
using int32_t = int;
using uint32_t = unsigned;
using uint8_t = unsigned char;
}
)"
#include "strided_casts.inc"
                                    R"(
extern "C" __global__ void viewbridge_cast(const viewbridge::detail::MostCasts casts) {
  const long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (index < casts.count) casts(index);
}
)";

/// Two threads may both compile it.
Handle cast_kernel_on(std::int32_t device) {
  static auto& known = *new std::map<std::int32_t, Handle>;
  auto lock = core::lock_library();
  if (const auto found = known.find(device); found != known.end()) return found->second;
  lock.unlock();
  Handle module = compile(
      device, {cast_source, {"--std=c++17", "-DVB_MAX_RANK=" + std::to_string(VB_MAX_RANK)}});
  Handle kernel = function_in(module, "viewbridge_cast");
  lock.lock();
  return known.emplace(device, kernel).first->second;
}

}  // namespace

void launch_casts(std::int32_t device, const std::vector<vb_cast>& all) {
  constexpr unsigned threads = 256;
  for (auto next = all.begin(); next != all.end();) {
    detail::MostCasts casts;
    while (next != all.end() && casts.add(*next)) ++next;
    void* parameter = &casts;
    call(driver().launch, cast_kernel_on(device),
         static_cast<unsigned>((casts.count + threads - 1) / threads), 1U, 1U, threads, 1U, 1U, 0U,
         core::cuda_stream_on(device), &parameter, nullptr);
  }
}

}  // namespace viewbridge::cuda
