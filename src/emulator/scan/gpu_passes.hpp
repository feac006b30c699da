// A guard's passes over a GPU's memory, in order with the work before and after.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <vector>

#include "device/cuda/nvrtc.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "emulator/scan/walk.hpp"

namespace viewbridge::emulator {

/// Whether these can work on it. Refuses HIP's or SYCL's if the host could not either.
bool has_gpu_passes(const vb_array& array);

/// Whether each check failed, from one launch for many arrays of one device. The host waits.
/// Unless `bad_rows` is empty, it also sets the byte of each row that has a bad element.
std::vector<bool> scan_on_gpu(const std::vector<const Check*>& checks,
                              std::vector<std::uint8_t>& bad_rows);

/// Copies the rows whose byte is 0.
void merge_on_gpu(const vb_array& destination, const vb_array& source, int row_axis,
                  const std::vector<std::uint8_t>& bad_rows);

cuda::Source guard_source();
/// For HIP and SYCL: "viewbridge_scan" or "viewbridge_merge".
core::KernelSource portable_guard_source(const char* name);

}  // namespace viewbridge::emulator
