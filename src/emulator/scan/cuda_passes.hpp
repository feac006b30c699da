// A guard's passes over CUDA memory, in order with the work before and after.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <vector>

#include "device/cuda/nvrtc.hpp"
#include "emulator/scan/walk.hpp"

namespace viewbridge::emulator {

/// Whether these can work on it.
bool has_cuda_passes(const vb_array& array);

/// Whether each check failed, from one launch for up to 32 arrays of one device. The host waits.
/// Unless `bad_rows` is empty, it also sets the byte of each row that has a bad element.
std::vector<bool> scan_on_cuda(const std::vector<const Check*>& checks,
                               std::vector<std::uint8_t>& bad_rows);

/// Copies the rows whose byte is 0.
void merge_on_cuda(const vb_array& destination, const vb_array& source, int row_axis,
                   const std::vector<std::uint8_t>& bad_rows);

cuda::Source guard_source();

}  // namespace viewbridge::emulator
