#include "network/model/network_model.hpp"

#include <pthread.h>

#include <algorithm>
#include <vector>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "call/failure.hpp"
#include "call/values.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "device/memory/buffer.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"
#include "network/model/wiring.hpp"
#include "network/venue.hpp"

namespace viewbridge::network {
namespace {

/// Each thread keeps one, so that a call like the last allocates nothing.
struct CallRoom {
  call::Arguments arguments;
  Wiring wiring;
  std::vector<vb_array> inputs;
  std::vector<vb_array> outputs;
  std::vector<core::Buffer> buffers;  // for the outputs that no argument takes
};

/// Not a `thread_local`, which `exit` would destroy before a static's destructor makes a call.
CallRoom& this_threads_room() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* room) { delete static_cast<CallRoom*>(room); });
    return made;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new CallRoom);
  return *static_cast<CallRoom*>(pthread_getspecific(key));
}

Threads threads_of(const vb_call& call) {
  if (call.runtime == nullptr) return {};
  int count = call.runtime->host_threads();
  const bool has_host_instance = call.instance != nullptr && call.instance->device == VB_ANY;
  if (has_host_instance) count = std::clamp(call.instance->threads, 1, count);
  return {count, call.runtime->run_tasks, nullptr};
}

vb_array numbers_of(const call::Arguments& arguments, const call::Node& node) {
  if (node.array != nullptr) return *node.array;
  if (const std::optional<vb_array> number = call::numbers_in(node.value)) return *number;
  throw core::Refusal(arguments.mention(node) +
                      ": expected an array or a number, got neither. Pass one.");
}

/// Beside the model, unless the host wants the result somewhere else.
core::Place place_for(const vb_result* result, const vb_runtime* runtime, const core::Place& gpu) {
  const vb_requirement* const wanted = result != nullptr ? result->wanted.requirement : nullptr;
  const std::int32_t space =
      wanted != nullptr && wanted->space != VB_ANY ? wanted->space : gpu.space;
  const bool is_number = result != nullptr && result->wanted.kind == VB_SCALAR_ARGUMENT;
  if (!is_gpu(gpu) || is_number || core::vendor_of(space) != core::vendor_of(gpu.space))
    return on_cpu;
  return {runtime, space, gpu.device};
}

/// Memory for an output, of the precision and layout that the host wants for a result.
core::Buffer buffer_for(vb_array described, const vb_result* result, const vb_runtime* runtime,
                        const core::Place& gpu) {
  const vb_requirement* const wanted = result != nullptr ? result->wanted.requirement : nullptr;
  if (wanted != nullptr && wanted->dtype.kind == described.dtype.kind &&
      wanted->dtype.itemsize >= 4) {
    described.dtype = wanted->dtype;
  }
  const bool is_left = wanted != nullptr && wanted->layout == VB_LAYOUT_LEFT;
  const vb_array pattern =
      core::packed(core::describe_shape(described.dtype, described.rank, described.extents),
                   is_left ? VB_LAYOUT_LEFT : VB_LAYOUT_RIGHT);
  return core::take_buffer(pattern, place_for(result, runtime, gpu), "viewbridge::result");
}

void give_result(vb_result& result, core::Buffer buffer) {
  vb_scalar number{};
  vb_argument value{VB_ARRAY_ARGUMENT, &buffer.array};
  if (result.wanted.kind == VB_SCALAR_ARGUMENT && core::element_count(buffer.array) == 1) {
    number = call::only_element(buffer.array);
    value = {VB_SCALAR_ARGUMENT, &number};
  }
  call::check(result.take(&result, &value));
}

/// A Kokkos has loaded its vendor's library before it has started.
bool can_use_gpu() {
  if (core::cuda::is_loaded()) return core::can_compile_for(core::Vendor::cuda);
  for (const vb_runtime* kokkos : core::attached_runtimes()) {
    if (kokkos->sycl != nullptr) return kokkos->sycl->compile != nullptr;
    if (core::has_gpu_space(kokkos, VB_HIP_SPACE)) return core::can_compile_for(core::Vendor::hip);
  }
  return false;
}

class NetworkModel : public vb_model {
 public:
  explicit NetworkModel(std::shared_ptr<const Network> network)
      : vb_model{},
        network_(std::move(network)),
        ports_(core::in_operation(network_->path().c_str(), [&] { return Ports(*network_); })) {
    for (const std::string& parameter : ports_.parameters()) names_.push_back(parameter.c_str());
    keeper = {1,
              [](vb_keeper* self) {
                delete static_cast<NetworkModel*>(reinterpret_cast<vb_model*>(self));
              },
              nullptr};
    name = network_->path().c_str();
    run = &run_call;
    needs_host_arrays = can_use_gpu() ? 0 : 1;
    keeps_intents = ports_.updates_an_input() ? 0 : 1;
    parameter_count = static_cast<std::uint32_t>(names_.size());
    parameter_names = names_.empty() ? nullptr : names_.data();
  }

  const Network& network() const { return *network_; }

  /// Only this kind of model has it as its `run`.
  static std::int32_t run_call(vb_model* self, const vb_call* call) {
    return call::status_of([&] { static_cast<const NetworkModel*>(self)->perform(*call); });
  }

 private:
  void perform(const vb_call& call) const {
    CallRoom& room = this_threads_room();
    room.buffers.clear();
    room.arguments.read(call);
    core::in_operation(call.name, [&] { gather(call, room); });

    const core::StreamScope scope(call);
    Venue venue(call.instance);
    for (const call::Node& node : room.arguments.nodes()) {
      if (node.array != nullptr) venue.add(*node.array);
    }
    venue.before_run();
    const Arrays inputs{room.inputs.data(), room.inputs.size()};
    fill_outputs(call, inputs, venue.place(), room);
    if (room.wiring.result) venue.note_use(room.outputs[*room.wiring.result].space);
    network_->run(inputs, {room.outputs.data(), room.outputs.size()}, threads_of(call),
                  venue.place());
    if (venue.after_run()) network_->report_faults();

    core::Buffer result =
        room.wiring.result ? std::move(room.buffers[*room.wiring.result]) : core::Buffer();
    room.buffers.clear();
    // Last, since the host's code may call a model on this thread.
    if (result) give_result(*call.result, std::move(result));
  }

  void gather(const vb_call& call, CallRoom& room) const {
    const bool wants_result = call.result != nullptr;
    ports_.connect(room.arguments, wants_result, room.wiring);
    room.inputs.clear();
    for (const call::Node* node : room.wiring.inputs)
      room.inputs.push_back(numbers_of(room.arguments, *node));
    room.outputs.resize(room.wiring.outputs.size());
  }

  void fill_outputs(const vb_call& call, Arrays inputs, const core::Place& gpu,
                    CallRoom& room) const {
    const std::vector<const call::Node*>& nodes = room.wiring.outputs;
    if (std::count(nodes.begin(), nodes.end(), nullptr) != 0) {
      network_->describe_outputs(inputs, room.outputs.data());
      room.buffers.resize(nodes.size());
    }
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      if (nodes[at] != nullptr) {
        room.outputs[at] = *nodes[at]->array;
      } else {
        room.buffers[at] = buffer_for(
            room.outputs[at], room.wiring.result == at ? call.result : nullptr, call.runtime, gpu);
        room.outputs[at] = room.buffers[at].array;
      }
    }
  }

  std::shared_ptr<const Network> network_;
  Ports ports_;
  std::vector<const char*> names_;
};

}  // namespace

vb_model* open_model(const std::string& path) {
  return new NetworkModel(std::make_shared<Network>(path));
}

vb_model* derive_model(const vb_model* model, std::int32_t derivative) {
  if (derivative != VB_TANGENT && derivative != VB_ADJOINT) {
    throw core::Refusal("derive: expected VB_TANGENT or VB_ADJOINT, got " +
                        std::to_string(derivative) + ".");
  }
  const std::string operation = derivative == VB_TANGENT ? "tangent" : "adjoint";
  if (model == nullptr)
    throw core::Refusal("vb_model_" + operation + ": expected a model, got null. Open one first.");
  if (model->run != &NetworkModel::run_call) {
    throw core::Refusal(model->name + ('.' + operation) +
                        "(): expected an ONNX file, got a Python function or a routine, which "
                        "viewbridge cannot differentiate. Export the model with viewbridge.export "
                        "and open that file, or write its derivative as another function.");
  }
  const Network& network = static_cast<const NetworkModel*>(model)->network();
  return new NetworkModel(network.derivative(static_cast<vb_derivative>(derivative)));
}

}  // namespace viewbridge::network
