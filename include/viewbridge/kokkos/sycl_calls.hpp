// SYCL has no C interface, so the library reaches it through the host, which has the compiler.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_SYCL

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>
#include <viewbridge/core/error_text.hpp>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

/// The place of its root device among all devices, as DLPack counts. Kokkos's own number counts
/// only the visible GPUs.
inline std::int32_t number_of(sycl::device device) {
  static const auto& all = *new std::vector(sycl::device::get_devices());
  auto found = std::find(all.begin(), all.end(), device);
  while (found == all.end()) {
    device = device.get_info<sycl::info::device::parent_device>();
    found = std::find(all.begin(), all.end(), device);
  }
  return static_cast<std::int32_t>(found - all.begin());
}

struct VIEWBRIDGE_LOCAL SyclCalls {
  static sycl::queue& queue_at(void* queue) {
    return queue != nullptr ? *static_cast<sycl::queue*>(queue)
                            : Kokkos::DefaultExecutionSpace().sycl_queue();
  }

  /// The library's buffers and kernels are in that context, and no other may use them.
  static void require_default_context(const sycl::queue& queue) {
    if (queue.get_context() == queue_at(nullptr).get_context()) return;
    throw std::runtime_error(
        "expected an instance in Kokkos's default context, got another. Make its queue with "
        "Kokkos::SYCL().sycl_queue().get_context().");
  }

  static const char* wait(void* queue) {
    return error_text_of([&] { queue_at(queue).wait_and_throw(); });
  }

  static std::int32_t locate(const void* data, std::int32_t* device) {
    std::int32_t space = VB_HOST_SPACE;
    error_text_of([&] {
      const sycl::context context = queue_at(nullptr).get_context();
      const sycl::usm::alloc kind = sycl::get_pointer_type(data, context);
      if (kind == sycl::usm::alloc::unknown) return;
      const bool is_pinned = kind == sycl::usm::alloc::host;
      *device = number_of(is_pinned ? queue_at(nullptr).get_device()
                                    : sycl::get_pointer_device(data, context));
      space = is_pinned                          ? VB_SYCL_HOST_USM_SPACE
              : kind == sycl::usm::alloc::shared ? VB_SYCL_SHARED_USM_SPACE
                                                 : VB_SYCL_DEVICE_USM_SPACE;
    });
    return space;
  }

  static const char* describe(void* queue, vb_gpu* gpu) {
    return error_text_of([&] {
      namespace info = sycl::info::device;
      const sycl::device device = queue_at(queue).get_device();
      const std::vector<std::size_t> widths = device.get_info<info::sub_group_sizes>();
      *gpu = {number_of(device),
              static_cast<std::int64_t>(device.get_info<info::max_compute_units>()),
              static_cast<std::int64_t>(device.get_info<info::local_mem_size>()),
              static_cast<std::int64_t>(widths.empty() ? 1 : widths.back()),
              static_cast<std::int64_t>(device.get_info<info::max_parameter_size>())};
    });
  }

#if __INTEL_LLVM_COMPILER >= 20250300
  static const char* compile(void* queue, const char* source, const char* name, void** kernel) {
    return error_text_of([&] {
      namespace oneapi = sycl::ext::oneapi::experimental;
      const sycl::queue& target = queue_at(queue);
      require_default_context(target);
      auto text = oneapi::create_kernel_bundle_from_source(
          target.get_context(), oneapi::source_language::sycl, std::string(source));
      const oneapi::build_options exact(std::vector<std::string>{"-ffp-contract=off"});
      auto built = oneapi::build(text, std::vector{target.get_device()}, oneapi::properties{exact});
      // The bundle owns the kernel's code.
      static_cast<void>(new auto(built));
      *kernel = new sycl::kernel(built.ext_oneapi_get_kernel(name));
    });
  }

  static const char* launch(void* queue, const vb_launch* launch) {
    return error_text_of([&] {
      sycl::queue& target = queue_at(queue);
      require_default_context(target);
      const sycl::nd_range<2> grid({std::size_t{launch->blocks} * launch->threads, launch->layers},
                                   {launch->threads, 1});
      if (!target.is_in_order()) target.ext_oneapi_submit_barrier();
      target.submit([&](sycl::handler& handler) {
        for (std::uint32_t which = 0; which < launch->parameter_count; ++which) {
          const vb_text bytes = launch->parameters[which];
          handler.set_arg(static_cast<int>(which), sycl::ext::oneapi::experimental::raw_kernel_arg(
                                                       bytes.data, bytes.length));
        }
        handler.parallel_for(grid, *static_cast<const sycl::kernel*>(launch->kernel));
      });
    });
  }
#else
  static constexpr std::nullptr_t compile = nullptr;
  static constexpr std::nullptr_t launch = nullptr;
#endif

  static constexpr vb_sycl table{wait, locate, describe, compile, launch};
};

}  // namespace viewbridge::detail

#endif
