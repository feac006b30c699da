#include "python/network/network_call.hpp"

#include <algorithm>
#include <atomic>
#include <memory_resource>
#include <optional>
#include <vector>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "device/order/stream_scope.hpp"
#include "linalg/cpu/threads.hpp"
#include "network/venue.hpp"
#include "python/frameworks/framework.hpp"
#include "python/linalg/python_caller.hpp"
#include "python/linalg/result_arrays.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/view/values.hpp"

namespace viewbridge::python {
namespace {

void run_on_crew(void* /*context*/, int tasks, void (*task)(void*, int), void* argument) {
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int which = next++; which < tasks; which = next++) task(argument, which);
  };
  linalg::cpu::Crew(tasks).run(std::cref(work));
}

class NetworkCall {
 public:
  explicit NetworkCall(const network::Network& network)
      : network_(network),
        parameters_(network.signature().inputs),
        inputs_(parameters_.size()),
        outputs_(network.signature().outputs.size()),
        held_(inputs_ + outputs_, &memory_),
        arrays_(held_.size(), &memory_) {}

  void read(nb::handle arguments, nb::handle keywords) {
    const auto given = static_cast<std::size_t>(PyTuple_GET_SIZE(arguments.ptr()));
    if (given > inputs_) refuse_inputs(std::to_string(given));
    for (std::size_t which = 0; which < given; ++which) {
      held_[which].object = nb::borrow(PyTuple_GET_ITEM(arguments.ptr(), which));
    }
    if (keywords.is_valid()) {
      for (const auto [name, value] : nb::borrow<nb::dict>(keywords)) {
        const bool is_out =
            PyUnicode_Check(name.ptr()) && PyUnicode_CompareWithASCIIString(name.ptr(), "out") == 0;
        is_out ? bind_outputs(value) : bind_input(text_of(name), value);
      }
    }
    for (std::size_t which = 0; which < held_.size(); ++which) {
      if (held_[which].object.is_valid()) {
        core::in_operation([&] { return mention(which); }, [&] { read_array(which); });
      } else if (which < inputs_) {
        refuse_inputs("nothing for \"" + parameters_[which].name + "\"");
      }
    }
  }

  nb::object run(int threads) {
    const network::Arrays inputs{arrays_.data(), inputs_};
    std::optional<core::StreamScope> scope;
    enter_stream(scope);
    const core::Place gpu = venue_.place();
    venue_.before_run();
    const auto is_missing = [](const Held& held) { return !held.object.is_valid(); };
    if (std::any_of(held_.begin(), held_.end(), is_missing)) allocate_missing(inputs, gpu);
    {
      const nb::gil_scoped_release released;
      network_.run(inputs, {arrays_.data() + inputs_, outputs_}, {threads, &run_on_crew, nullptr},
                   gpu);
    }
    if (venue_.after_run()) network_.report_faults();
    if (outputs_ == 1) return result(0);
    nb::object results = checked(PyTuple_New(static_cast<Py_ssize_t>(outputs_)));
    for (std::size_t which = 0; which < outputs_; ++which) {
      PyTuple_SET_ITEM(results.ptr(), which, result(which).release().ptr());
    }
    return results;
  }

 private:
  struct Held {
    nb::object object;
    nb::object owner;
    bool is_new = false;
  };

  std::string mention(std::size_t which) const {
    const bool is_input = which < inputs_;
    const std::size_t position = is_input ? which : which - inputs_;
    return (is_input ? "input " : "output ") + std::to_string(position + 1) + " (\"" +
           (is_input ? parameters_ : network_.signature().outputs)[position].name + "\")";
  }

  [[noreturn]] void refuse_inputs(const std::string& got) const {
    std::string names;
    for (const network::Parameter& input : parameters_)
      names += (names.empty() ? "\"" : ", \"") + input.name + '"';
    throw core::Refusal("expected each of the inputs (" + names + ") once, got " + got + ".");
  }

  void bind_input(const std::string& name, nb::handle value) {
    const auto is_named = [&](const network::Parameter& input) { return input.name == name; };
    const std::size_t which =
        std::find_if(parameters_.begin(), parameters_.end(), is_named) - parameters_.begin();
    if (which == inputs_) refuse_inputs('"' + name + '"');
    if (held_[which].object.is_valid()) refuse_inputs('"' + name + "\" twice");
    held_[which].object = nb::borrow(value);
  }

  void bind_outputs(nb::handle out) {
    if (out.is_none()) return;
    const bool is_tuple = PyTuple_Check(out.ptr());
    const std::size_t count = is_tuple ? nb::len(out) : 1;
    if (count != outputs_) {
      throw core::Refusal("out: expected " + std::to_string(outputs_) + " for the outputs, got " +
                          std::to_string(count) + ". Pass a tuple, with None for a new array.");
    }
    for (std::size_t which = 0; which < count; ++which) {
      const nb::handle array = is_tuple ? PyTuple_GET_ITEM(out.ptr(), which) : out;
      if (!array.is_none()) held_[inputs_ + which].object = nb::borrow(array);
    }
  }

  void read_array(std::size_t which) {
    nb::object& object = held_[which].object;
    const bool is_output = which >= inputs_;
    const bool was_array = is_array(object);
    if (!is_output) object = as_array(object);
    const Maker maker = maker_of(object);
    if (maker == Maker::torch && object.attr("requires_grad").is(Py_True)) {
      throw core::Refusal("the tensor requires a gradient, which this does not give. Detach it.");
    }
    Imported imported = import_unordered(object, maker);
    if (is_output) require_assignable(imported.array);
    arrays_[which] = imported.array;
    held_[which].owner = std::move(imported.owner);
    venue_.add(arrays_[which]);
    if (was_array) note_maker(maker, object, arrays_[which]);
  }

  void note_maker(Maker maker, nb::handle object, const vb_array& array) {
    const bool is_on_gpu = core::belongs_to_device(array.space);
    if (leader_ == nullptr || (is_on_gpu && !core::belongs_to_device(leader_->space))) {
      leader_ = &array;
      maker_ = maker;
      is_led_by_dpnp_ = core::vendor_of(array.space) == core::Vendor::sycl &&
                        is_instance(object, "dpnp", "ndarray");
    }
    // Python uses pinned memory on the host, where no stream orders it.
    const bool is_off_stream = is_on_gpu ? maker != maker_ : core::device_can_read(array.space);
    needs_whole_device_ = needs_whole_device_ || is_off_stream;
  }

  /// Where no one library's current CUDA stream orders every array, the whole device is ordered.
  void enter_stream(std::optional<core::StreamScope>& scope) {
    if (venue_.place().space != VB_CUDA_SPACE || needs_whole_device_) return;
    if (maker_ != Maker::cupy && maker_ != Maker::torch) return;
    const core::cuda::InContext context(core::cuda::context_of(leader_->device));
    scope.emplace(leader_->device, current_stream(maker_, leader_->device));
  }

  void allocate_missing(network::Arrays inputs, const core::Place& gpu) {
    std::pmr::vector<vb_array> described(outputs_, &memory_);
    {
      const nb::gil_scoped_release released;  // it may wait while another thread makes a plan
      network_.describe_outputs(inputs, described.data());
    }
    core::Place place{nullptr, VB_HOST_SPACE, 0};
    std::optional<core::DeviceScope> context;
    if (leader_ != nullptr && core::vendor_of(leader_->space) == core::Vendor::sycl &&
        maker_ != Maker::numpy) {
      // The results are Views at first, which every library can share.
      if (maker_ == Maker::torch) presenter_ = &torch_framework();
      if (is_led_by_dpnp_) presenter_ = &dpnp_framework();
      if (maker_ == Maker::torch) maker_ = Maker::viewbridge;
      place = {core::work_place_of(*leader_).runtime, leader_->space, leader_->device};
    } else if (network::is_gpu(gpu) && maker_ != Maker::numpy) {
      // A View stays in its space, since the host may go on to read a managed one.
      place = {leader_->runtime, maker_ == Maker::viewbridge ? leader_->space : gpu.space,
               gpu.device};
      context.emplace(gpu);
    } else if (maker_ == Maker::cupy || maker_ == Maker::numba) {
      maker_ = Maker::numpy;
    }
    cuda::Handle stream = context ? core::stream_on(gpu) : nullptr;
    for (std::size_t which = 0; which < outputs_; ++which) {
      Held& held = held_[inputs_ + which];
      if (held.object.is_valid()) continue;
      const vb_array& wanted = described[which];
      vb_array& array = arrays_[inputs_ + which];
      array = core::describe_shape(wanted.dtype, wanted.rank, wanted.extents);
      NewArray made = allocate_result(maker_, array, place, stream);
      array.data = made.data;
      array.space = place.space;
      array.device = place.device;
      held.object = std::move(made.object);
      held.is_new = true;
    }
  }

  nb::object result(std::size_t which) {
    Held& held = held_[inputs_ + which];
    if (held.is_new && presenter_ != nullptr) {
      return presenter_->share(sycl::with_queue_of(*leader_, held.object));
    }
    return held.is_new ? present_result(maker_, std::move(held.object), nb::none()) : held.object;
  }

  const network::Network& network_;
  const std::vector<network::Parameter>& parameters_;
  std::size_t inputs_;
  std::size_t outputs_;
  std::byte room_[8192];  // so that a call with a few dozen arrays allocates nothing
  std::pmr::monotonic_buffer_resource memory_{room_, sizeof(room_)};
  std::pmr::vector<Held> held_;  // the inputs, and then the outputs
  std::pmr::vector<vb_array> arrays_;
  network::Venue venue_{nullptr};
  /// The first array on a GPU, or else the first of all. The results take its library.
  const vb_array* leader_ = nullptr;
  bool needs_whole_device_ = false;
  bool is_led_by_dpnp_ = false;
  Maker maker_ = Maker::numpy;
  Framework* presenter_ = nullptr;
};

}  // namespace

nb::object call_network(const network::Network& network, int threads, nb::handle arguments,
                        nb::handle keywords) {
  NetworkCall call(network);
  core::in_operation(network.path().c_str(), [&] { call.read(arguments, keywords); });
  return call.run(threads);
}

}  // namespace viewbridge::python
