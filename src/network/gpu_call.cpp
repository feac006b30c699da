#include "network/gpu_call.hpp"

#include <algorithm>

#include "array/array.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/buffer.hpp"
#include "device/order/stream_scope.hpp"
#include "network/aliasing.hpp"

namespace viewbridge::network {
namespace {

bool is_within_reach(const vb_array& array, const core::Place& gpu) {
  if (core::vendor_of(array.space) != core::vendor_of(gpu.space)) return false;
  return array.space != gpu.space || array.device == gpu.device;
}

}  // namespace

void describe_job(const Programs::Choice& choice, Arrays outputs, Workspace& workspace) {
  launch::Job& job = workspace.job;
  const int* row_axis = choice.program->row_axes.data();
  job.rows = choice.rows;
  job.fields.clear();
  for (const Input& input : workspace.inputs) {
    job.fields.push_back({input.array, *row_axis++, input.array.data == &input.value});
  }
  for (std::size_t which = 0; which < outputs.count; ++which) {
    job.fields.push_back({outputs[which], *row_axis++, false});
  }
}

bool run_on_gpu(const Programs::Choice& choice, Arrays outputs, const core::Place& gpu, int* fault,
                Workspace& workspace) {
  if (choice.rows == 0) return false;
  describe_job(choice, outputs, workspace);
  launch::Job& job = workspace.job;
  job.fault = fault;
  const std::size_t inputs = workspace.inputs.size();
  const auto is_spoiled = [&](const gpu::Field& input) {
    for (std::size_t which = 0; which < outputs.count && choice.rows > 1; ++which) {
      const int axis = job.fields[inputs + which].row_axis;
      if (may_spoil(outputs[which], axis, input.array, input.row_axis)) return true;
    }
    return false;
  };
  const auto needs_wait = [&](const gpu::Field& field) {
    return !field.is_scalar && !is_within_reach(field.array, gpu);
  };
  if (std::any_of(job.fields.begin(), job.fields.end(), needs_wait)) core::require_no_capture(gpu);
  std::vector<core::Buffer> copies;
  for (std::size_t which = 0; which < job.fields.size(); ++which) {
    gpu::Field& field = job.fields[which];
    if (field.is_scalar || core::element_count(field.array) == 0) continue;
    if (is_within_reach(field.array, gpu) && !(which < inputs && is_spoiled(field))) continue;
    copies.push_back(
        core::take_buffer(core::copy_pattern(field.array), gpu, "viewbridge::staging"));
    if (which < inputs) core::copy(copies.back().array, field.array);
    field.array = copies.back().array;
  }
  choice.program->runner->run(gpu, job);
  bool has_ended = false;
  for (std::size_t which = 0; which < outputs.count; ++which) {
    const vb_array& written = job.fields[inputs + which].array;
    if (written.data == outputs[which].data) continue;
    core::copy(outputs[which], written);
    has_ended = has_ended || core::host_can_read(outputs[which].space);
  }
  return has_ended;
}

}  // namespace viewbridge::network
