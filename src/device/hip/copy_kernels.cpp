#include "device/hip/copy_kernels.hpp"

#include <algorithm>
#include <string>
#include <viewbridge/core/strided_casts.hpp>
#include <viewbridge/core/strided_copy.hpp>

#include "array/array.hpp"

namespace viewbridge::hip {
namespace {

constexpr std::uint32_t block_threads = 256;

constexpr const char* integer_types = R"(
#define VIEWBRIDGE_AT_RUN_TIME
namespace std {
using int64_t = long long;
using int32_t = int;
using uint64_t = unsigned long long;
using uint32_t = unsigned;
using uint16_t = unsigned short;
using uint8_t = unsigned char;
}
)";

constexpr const char* copy_text =
#include "strided_copy.inc"
    ;
constexpr const char* cast_text =
#include "strided_casts.inc"
    ;

constexpr const char* each_index = R"(
extern "C" __global__ void viewbridge_each(const Functor functor) {
  for (long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x; index < functor.count;
       index += (long long)gridDim.x * blockDim.x) {
    functor(index);
  }
}
)";

core::KernelSource source_of(const char* text, const std::string& functor) {
  return {"#define VB_MAX_RANK " + std::to_string(VB_MAX_RANK) + integer_types + text +
              "using Functor = viewbridge::detail::" + functor + ";" + each_index,
          "",
          "viewbridge_each",
          {"Functor"}};
}

template <class Functor>
void launch_each(const core::Place& place, const core::KernelSource& source,
                 const Functor& functor) {
  constexpr std::int64_t enough_blocks = 1 << 16;
  const std::int64_t blocks = std::min((functor.count - 1) / block_threads + 1, enough_blocks);
  core::GpuDriver& driver = core::compiling_driver_for(place);
  driver.launch(place, driver.kernel_for(place, source),
                {static_cast<std::uint32_t>(blocks), block_threads}, {core::bytes_of(functor)});
}

}  // namespace

core::KernelSource copy_source() { return source_of(copy_text, "StridedCopy"); }

core::KernelSource cast_source() { return source_of(cast_text, "MostCasts"); }

void launch_copy(const core::Place& place, const vb_array& destination, const vb_array& source) {
  launch_each(place, copy_source(), detail::StridedCopy(destination, source));
}

void launch_casts(const core::Place& place, const std::vector<vb_cast>& all) {
  for (std::size_t next = 0; next < all.size();) {
    detail::MostCasts casts;
    while (next < all.size() && casts.add(all[next])) ++next;
    launch_each(place, cast_source(), casts);
  }
}

}  // namespace viewbridge::hip
