#include "device/sycl/dialect.hpp"

#include <algorithm>
#include <cstddef>

namespace viewbridge::sycl {
namespace {

// All of <sycl/sycl.hpp> would take several times as long to compile.
constexpr const char* prelude = R"(
#include <sycl/ext/oneapi/free_function_queries.hpp>
#include <sycl/ext/oneapi/kernel_properties/properties.hpp>
#include <sycl/ext/oneapi/work_group_static.hpp>

namespace dialect {
namespace oneapi = sycl::ext::oneapi::experimental;
struct Position { unsigned x, y; };
struct alignas(16) Shared { char bytes[VIEWBRIDGE_SHARED_BYTES]; };
oneapi::work_group_static<Shared> shared;
inline sycl::nd_item<2> item() { return sycl::ext::oneapi::this_work_item::get_nd_item<2>(); }
}

#undef __noinline__
#define __noinline__ __attribute__((noinline))
#define __forceinline__ inline __attribute__((always_inline))
#define __device__
#define __global__ __forceinline__
#define __launch_bounds__(...)
#define __ldg(address) (*(address))
#define __syncthreads() dialect::item().barrier()
#define threadIdx (dialect::Position{unsigned(dialect::item().get_local_id(0)), 0})
#define blockIdx (dialect::Position{unsigned(dialect::item().get_group(0)), unsigned(dialect::item().get_group(1))})
#define gridDim (dialect::Position{unsigned(dialect::item().get_group_range(0)), 0})
#define shared_memory (static_cast<dialect::Shared&>(dialect::shared).bytes)
)";

}  // namespace

std::string translate(const core::KernelSource& source) {
  const std::string shared_bytes = std::to_string(std::max<std::int64_t>(source.shared_bytes, 1));
  std::string text = "#define VIEWBRIDGE_SHARED_BYTES " + shared_bytes + prelude + source.text;
  // As plain words, since SYCL would take a struct with pointers or arrays apart.
  std::string parameters;
  std::string arguments;
  for (std::size_t which = 0; which < source.parameter_types.size(); ++which) {
    const std::string& type = source.parameter_types[which];
    const std::string number = std::to_string(which);
    const char* const comma = which == 0 ? "" : ", ";
    text.append("\nstruct Words").append(number).append(" { unsigned long long words[sizeof(");
    text.append(type).append(") / 8]; };");
    parameters.append(comma).append("Words").append(number).append(" words").append(number);
    arguments.append(comma).append("__builtin_bit_cast(").append(type).append(", words");
    arguments.append(number).append(")");
  }
  return text +
         "\nextern \"C\" SYCL_EXTERNAL "
         "SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((dialect::oneapi::nd_range_kernel<2>))\nvoid " +
         entry_name + "(" + parameters + ") {\n  " + source.scope + "::" + source.name + "(" +
         arguments + ");\n}\n";
}

}  // namespace viewbridge::sycl
