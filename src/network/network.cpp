#include "network/network.hpp"

#include <algorithm>
#include <optional>

#include "array/errors.hpp"
#include "device/drivers/cuda_streams.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "device/memory/fault_flags.hpp"
#include "device/order/device_scope.hpp"
#include "network/aliasing.hpp"
#include "network/cpu/float_mode.hpp"
#include "network/gpu/device/launch.hpp"
#include "network/gpu_call.hpp"
#include "network/onnx/support.hpp"
#include "network/programs.hpp"
#include "network/row_sums.hpp"
#include "network/workspace.hpp"

namespace viewbridge::network {
namespace {

[[noreturn]] void refuse_unsupported(const std::vector<std::string>& findings) {
  constexpr std::size_t most_shown = 100;
  std::string list;
  for (std::size_t which = 0; which < std::min(findings.size(), most_shown); ++which) {
    list += (which == 0 ? "" : "; ") + findings[which];
  }
  refuse(
      "not supported: " + list + (findings.size() > most_shown ? "; and more" : "") +
      ". Export the model without them, or name the Python function (\"module:function\") at the "
      "same call site.");
}

Programs::Choice read_inputs(Programs& programs, Arrays given, Workspace& workspace) {
  const std::vector<Parameter>& parameters = programs.signature().inputs;
  require_count("input", parameters, given.count);
  workspace.inputs.resize(given.count);
  for (std::size_t which = 0; which < given.count; ++which) {
    core::in_operation(
        [&] { return mention("input", which, parameters[which]); },
        [&] { read_input(parameters[which], given[which], workspace.inputs[which]); });
  }
  return programs.choose(workspace.inputs, workspace.key);
}

void describe_output(const Programs::Choice& choice, std::size_t which, vb_array& output) {
  const cpu::Plan& plan = *choice.program->plan;
  const Shape& shape = plan.outputs[which].shape;
  output.rank = static_cast<std::int32_t>(shape.size());
  std::copy(shape.begin(), shape.end(), output.extents);
  const int axis = choice.program->row_axes[plan.inputs.size() + which];
  if (axis != no_axis) output.extents[axis] = choice.rows;
}

void check_outputs(const Signature& signature, const Programs::Choice& choice, Arrays outputs) {
  require_count("output", signature.outputs, outputs.count);
  for (std::size_t which = 0; which < outputs.count; ++which) {
    vb_array wanted;
    describe_output(choice, which, wanted);
    check_output(signature.outputs, outputs, which, wanted);
  }
}

cpu::Field field_of(const vb_array& array, int row_axis) {
  const bool has_rows = row_axis != no_axis && array.extents[row_axis] != 1;
  cpu::Field field{array.data, array.dtype, has_rows ? array.strides[row_axis] : 0, {}};
  std::copy_n(array.strides, array.rank, field.strides);
  return field;
}

void prepare_transfers(const Programs::Choice& choice, Arrays outputs, Workspace& workspace) {
  const cpu::Plan& plan = *choice.program->plan;
  const int* input_axes = choice.program->row_axes.data();
  const int* output_axes = input_axes + plan.inputs.size();
  workspace.transfers.clear();
  workspace.copies.resize(plan.inputs.size());
  for (std::size_t which = 0; which < plan.inputs.size(); ++which) {
    vb_array& input = workspace.inputs[which].array;
    for (std::size_t other = 0; other < outputs.count && choice.rows > 1; ++other) {
      if (may_spoil(outputs[other], output_axes[other], input, input_axes[which])) {
        set_aside(input, workspace.copies[which]);
      }
    }
    workspace.transfers.emplace_back(*plan.kernels, plan.inputs[which],
                                     field_of(input, input_axes[which]), true);
  }
  for (std::size_t which = 0; which < outputs.count; ++which) {
    workspace.transfers.emplace_back(*plan.kernels, plan.outputs[which],
                                     field_of(outputs[which], output_axes[which]), false);
  }
}

std::string fault_text(const Signature& signature, int fault) {
  const auto which = static_cast<std::size_t>(fault);
  const std::size_t inputs = signature.inputs.size();
  if (fault == cpu::index_fault || which >= inputs + signature.outputs.size()) {
    return "expected indices within the axes that they select from, got one outside.";
  }
  if (which < inputs) {
    return mention("input", which, signature.inputs[which]) +
           ": expected values that fit the model's float32, got a larger one. Scale it, or export "
           "the model in float64.";
  }
  const Parameter& output = signature.outputs[which - inputs];
  return mention("output", which - inputs, output) +
         ": expected values that fit the array, got a larger one. Pass " +
         (output.dtype.kind == VB_FLOAT ? "float64." : "int64.");
}

std::string gpu_fault_text(const Signature& signature, int fault, bool is_earlier) {
  return (is_earlier ? "in an earlier call on the GPU: " : "") +
         fault_text(signature, fault == gpu::index_fault ? cpu::index_fault : fault - 1);
}

SharedSource read_source(const std::string& path) {
  const cpu::StandardFloatMode mode;
  return core::in_operation(path.c_str(), [&] {
    onnx::Model model = onnx::read_model(path);
    const std::vector<std::string> findings = onnx::find_unsupported(model);
    if (!findings.empty()) refuse_unsupported(findings);
    return source_of_file(std::move(model));
  });
}

}  // namespace

struct Network::State {
  State(std::string given_path, SharedSource given_source, const cpu::Kernels& chosen)
      : path(std::move(given_path)), source(std::move(given_source)), kernels(chosen) {
    faults.describe = [name = path, signature = source->signature](std::size_t, int fault) {
      return name + ": " + gpu_fault_text(signature, fault, true);
    };
    if (RowSums::are_needed(*source)) {
      sums = std::make_unique<RowSums>(path, source, [&](SharedSource part) {
        return std::make_unique<Network>(path, std::move(part), kernels);
      });
    } else {
      core::in_operation(path.c_str(),
                         [&] { programs = std::make_unique<Programs>(source, kernels); });
    }
  }

  template <class Action>
  void with_workspace(const Action& action) {
    const cpu::StandardFloatMode mode;
    WorkspaceLoan loan(mutex, idle);
    core::in_operation(path.c_str(), [&] { action(loan.workspace()); });
  }

  void report_faults(bool is_earlier) {
    if (const int fault = faults.take()) {
      refuse(gpu_fault_text(source->signature, fault, is_earlier));
    }
  }

  std::string path;
  SharedSource source;
  const cpu::Kernels& kernels;
  // It has one of these two.
  std::unique_ptr<Programs> programs;
  std::unique_ptr<RowSums> sums;
  std::mutex mutex;
  std::list<Workspace> idle;
  core::FaultFlags faults;
  std::mutex derivatives_mutex;
  std::shared_ptr<const Network> derivatives[2];
};

Network::Network(const std::string& path)
    : Network(path, read_source(path), cpu::choose_kernels()) {}

Network::Network(std::string name, SharedSource source, const cpu::Kernels& kernels) {
  const cpu::StandardFloatMode mode;
  state_ = std::make_unique<State>(std::move(name), std::move(source), kernels);
}

Network::~Network() = default;

const std::string& Network::path() const { return state_->path; }
const Signature& Network::signature() const { return state_->source->signature; }
const std::map<std::string, std::string>& Network::metadata() const {
  return state_->source->metadata;
}

std::shared_ptr<const Network> Network::derivative(vb_derivative which) const {
  const std::lock_guard lock(state_->derivatives_mutex);
  std::shared_ptr<const Network>& derived = state_->derivatives[which];
  if (derived) return derived;
  const cpu::StandardFloatMode mode;
  const std::string name = path() + (which == VB_TANGENT ? ".tangent()" : ".adjoint()");
  SharedSource source =
      core::in_operation(name.c_str(), [&] { return source_of_derivative(state_->source, which); });
  return derived = std::make_shared<Network>(name, std::move(source), state_->kernels);
}

void Network::describe_outputs(Arrays inputs, vb_array* outputs) const {
  if (state_->sums) return state_->sums->describe_outputs(inputs, outputs);
  state_->with_workspace([&](Workspace& workspace) {
    const Programs::Choice choice = read_inputs(*state_->programs, inputs, workspace);
    for (std::size_t which = 0; which < signature().outputs.size(); ++which) {
      outputs[which].dtype = signature().outputs[which].dtype;
      describe_output(choice, which, outputs[which]);
    }
  });
}

void Network::run(Arrays inputs, Arrays outputs, const Threads& threads,
                  const core::Place& gpu) const {
  if (state_->sums) return state_->sums->run(inputs, outputs, threads, gpu);
  state_->with_workspace([&](Workspace& workspace) {
    const Programs::Choice choice = read_inputs(*state_->programs, inputs, workspace);
    check_outputs(signature(), choice, outputs);
    state_->report_faults(true);
    if (is_gpu(gpu)) {
      const core::DeviceScope device(gpu);
      std::optional<core::cuda::RelaxedCapture> relaxed;
      if (gpu.space == VB_CUDA_SPACE)
        relaxed.emplace();
      else
        core::compiling_driver_for(gpu);
      const bool has_ended =
          run_on_gpu(choice, outputs, gpu, state_->faults.address(gpu), workspace);
      if (has_ended) state_->report_faults(false);
      return;
    }
    prepare_transfers(choice, outputs, workspace);
    const int fault = cpu::run_job({*choice.program->plan, workspace.transfers, choice.rows},
                                   threads, workspace.tiles);
    if (fault != cpu::no_fault) refuse(fault_text(signature(), fault));
  });
}

void Network::report_faults() const {
  if (state_->sums) return state_->sums->report_faults();
  core::in_operation(path().c_str(), [&] { state_->report_faults(false); });
}

std::int64_t Network::write_kernel(Arrays inputs, Arrays outputs, gpu::Kernel& kernel,
                                   std::vector<std::int64_t>& words) const {
  require(!state_->sums, "expected a model that is one kernel, got one that sums over its rows.");
  Index rows = 0;
  state_->with_workspace([&](Workspace& workspace) {
    const Programs::Choice choice = read_inputs(*state_->programs, inputs, workspace);
    check_outputs(signature(), choice, outputs);
    describe_job(choice, outputs, workspace);
    kernel = choice.program->runner->write_kernel(workspace.job);
    words = workspace.job.words;
    rows = choice.rows;
  });
  return rows;
}

Summary inspect(const std::string& path) {
  const cpu::StandardFloatMode mode;
  return core::in_operation(path.c_str(), [&] {
    const onnx::Model model = onnx::read_model(path);
    Summary summary{declared_signature(model), model.metadata, model.opset,
                    model.weight_bytes,        VB_ANY,         onnx::find_unsupported(model)};
    if (!summary.unsupported.empty()) return summary;
    try {
      const Analysis analysis = analyze(model);
      summary.signature = analysis.signature;
      if (analysis.graph) summary.operations = count_operations(*analysis.graph);
    } catch (const Unsupported& refusal) {
      summary.unsupported.emplace_back(refusal.what());
    }
    return summary;
  });
}

}  // namespace viewbridge::network
