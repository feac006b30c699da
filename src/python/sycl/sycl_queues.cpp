#include "python/sycl/sycl_queues.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "array/errors.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"
#include "python/capsule.hpp"
#include "python/frameworks/one_runtime.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python::sycl {
namespace {

struct Queue {
  nb::object object;
  std::int32_t device;
};

struct ProducerAndQueue {
  static constexpr const char* capsule_name = "viewbridge.sycl_array";

  nb::object producer;
  std::shared_ptr<Queue> queue;
};

struct State {
  nb::object dpctl;
  nb::list devices;
  bool searched = false;
  std::vector<std::shared_ptr<Queue>> defaults;
  std::vector<std::weak_ptr<Queue>> known;
  std::map<const vb_runtime*, std::int32_t> kokkos_devices;
};

State& state() {
  static auto* const kept = new State;  // never destroyed, since it holds Python objects
  return *kept;
}

std::vector<std::shared_ptr<Queue>> live_queues() {
  auto& known = state().known;
  const auto is_gone = [](const std::weak_ptr<Queue>& queue) { return queue.expired(); };
  known.erase(std::remove_if(known.begin(), known.end(), is_gone), known.end());
  return {known.begin(), known.end()};
}

std::shared_ptr<Queue> remember(nb::handle queue, std::int32_t device) {
  for (std::shared_ptr<Queue>& known : live_queues()) {
    if (known->object.equal(queue)) return known;
  }
  auto entry = std::make_shared<Queue>(Queue{nb::borrow(queue), device});
  state().known.push_back(entry);
  return entry;
}

/// Asks the queue that Kokkos works on, since numbers may differ between the two.
std::int32_t dpctl_device_of(const vb_array& array) {
  const vb_runtime* const kokkos = array.runtime;
  if (!core::has_gpu_space(kokkos, array.space) || !core::is_live(kokkos)) return array.device;
  require_one_runtime(array, "dpctl");
  if (array.device != kokkos->device()) return array.device;
  const auto known = state().kokkos_devices.find(kokkos);
  if (known != state().kokkos_devices.end()) return known->second;
  void* const queue = kokkos->default_stream();
  if (queue == nullptr) return array.device;
  const nb::object capsule = checked(PyCapsule_New(queue, "SyclQueueRef", nullptr));
  const std::int32_t device = device_of(state().dpctl.attr("SyclQueue")(capsule));
  return state().kokkos_devices[kokkos] = device;
}

void admit_queues() {
  core::Stream* const stream = core::StreamScope::current();
  if (stream != nullptr && stream->vendor() == core::Vendor::sycl) stream->admit(nullptr);
}

/// Null for memory that came with no queue.
const ProducerAndQueue* producer_of(const vb_array& array) {
  if (array.owner != nullptr && is_view(array.owner)) return producer_of(array_of(array.owner));
  return contents_of<ProducerAndQueue>(array.owner);
}

nb::object find_queue(const vb_array& array) {
  if (const auto* held = contents_of<ProducerAndQueue>(array.owner)) return held->queue->object;
  if (array.owner != nullptr && is_view(array.owner)) return find_queue(array_of(array.owner));
  return default_queue(device_count() > 0 ? dpctl_device_of(array) : array.device);
}

}  // namespace

std::int32_t device_count() {
  if (!state().searched) {
    try {
      state().dpctl = nb::module_::import_("dpctl");
      state().devices = nb::list(state().dpctl.attr("get_devices")());
      const nb::object by_number = state().dpctl.attr("SyclDevice").attr("get_device_id");
      state().devices.attr("sort")(nb::arg("key") = by_number);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_ImportError)) throw;
    }
    state().searched = true;
  }
  return static_cast<std::int32_t>(state().devices.size());
}

std::int32_t default_device() {
  return nb::cast<std::int32_t>(
      state().dpctl.attr("select_default_device")().attr("get_device_id")());
}

nb::object default_queue(std::int32_t device) {
  if (device < 0 || device >= device_count()) {
    throw core::Refusal("dpctl finds no SYCL device " + std::to_string(device) +
                        ". Install dpctl and the device's driver.");
  }
  for (const auto& queue : state().defaults) {
    if (queue->device == device) return queue->object;
  }
  const nb::object queue = state().dpctl.attr("get_device_cached_queue")(state().devices[device]);
  state().defaults.push_back(remember(queue, device));
  return queue;
}

std::int32_t device_of(nb::handle queue) {
  for (std::int32_t device = 0; device < device_count(); ++device) {
    if (state().devices[device].equal(queue.attr("sycl_device")) &&
        default_queue(device).attr("sycl_context").equal(queue.attr("sycl_context"))) {
      return device;
    }
  }
  throw core::Refusal(
      "expected SYCL memory of a root device, in its platform's default context, got another. "
      "Move it with the array's to_device().");
}

nb::object hold_with_queue(nb::handle producer, nb::handle queue) {
  admit_queues();
  return capsule_of(ProducerAndQueue{nb::borrow(producer), remember(queue, device_of(queue))});
}

nb::object with_queue_of(const vb_array& original, nb::object view) {
  const ProducerAndQueue* const held = producer_of(original);
  if (held == nullptr || held->queue->object.equal(default_queue(original.device))) return view;
  const nb::object owner = capsule_of(ProducerAndQueue{view, held->queue});
  vb_array array = array_of(view);
  array.owner = owner.ptr();
  return make_view(array, view_of(view).role);
}

nb::object queue_of(const vb_array& array) {
  nb::object queue = find_queue(array);
  admit_queues();
  return queue;
}

void expect_work_on(const vb_array& array) {
  if (PyDict_GetItemString(PyImport_GetModuleDict(), "dpctl") != nullptr) queue_of(array);
}

bool has_queues() { return !live_queues().empty(); }

void wait_for_queues() {
  for (const auto& queue : live_queues()) queue->object.attr("wait")();
}

}  // namespace viewbridge::python::sycl
