#include "python/sycl/dpctl_driver.hpp"

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "device/drivers/kernel_cache.hpp"
#include "device/sycl/dialect.hpp"
#include "python/only_instance.hpp"
#include "python/sycl/sycl_queues.hpp"

namespace viewbridge::python::sycl {
namespace {

using nb::literals::operator""_a;

nb::object find_icpx() { return nb::module_::import_("shutil").attr("which")("icpx"); }

std::string spirv_of(const std::string& text) {
  const nb::object icpx = find_icpx();
  const nb::object command = nb::make_tuple(
      icpx, "-fsycl", "-fsycl-device-only", "-fsycl-device-obj=spirv", "-O2", "-fp-model=precise",
      "-ffp-contract=off", "-fno-sycl-dead-args-optimization", "-w", "-x", "c++", "-", "-o", "-");
  const nb::object built = nb::module_::import_("os.path").attr("getmtime")(icpx);
  const std::string recipe = text_of(command) + text_of(built) + "\n" + text;
  if (std::optional<std::string> kept = core::find_in_cache(recipe)) return std::move(*kept);
  const nb::object run = nb::module_::import_("subprocess")
                             .attr("run")(command, "input"_a = nb::bytes(text.data(), text.size()),
                                          "capture_output"_a = true);
  if (nb::cast<int>(run.attr("returncode")) != 0) {
    throw std::runtime_error(text_of(icpx) + " failed. It may be older than oneAPI 2025.3. " +
                             text_of(run.attr("stderr").attr("decode")("errors"_a = "replace")));
  }
  const auto output = nb::cast<nb::bytes>(run.attr("stdout"));
  std::string code(output.c_str(), output.size());
  core::keep_in_cache(recipe, code);
  return code;
}

/// The library may call it from a thread without the GIL.
class DpctlDriver final : public core::GpuDriver {
 public:
  void wait(std::int32_t /*device*/, void* /*queue*/) override {
    const nb::gil_scoped_acquire gil;
    wait_for_queues();
  }

  bool has_compiler() override {
    const nb::gil_scoped_acquire gil;
    if (!has_icpx_) has_icpx_ = !find_icpx().is_none() && device_count() > 0;
    return *has_icpx_;
  }

  vb_gpu describe(const core::Place& place) override {
    const nb::gil_scoped_acquire gil;
    const nb::object device = default_queue(place.device).attr("sycl_device");
    const nb::object widths = device.attr("sub_group_sizes");
    // dpctl does not tell it, so a launch that has too many fails with SYCL's own error.
    constexpr std::int64_t parameter_bytes = INT32_MAX;
    return {place.device, nb::cast<std::int64_t>(device.attr("max_compute_units")),
            nb::cast<std::int64_t>(device.attr("local_mem_size")),
            nb::len(widths) != 0 ? nb::cast<std::int64_t>(widths[nb::len(widths) - 1]) : 1,
            parameter_bytes};
  }

 private:
  void* compile(const core::Place& place, const core::KernelSource& source) override {
    const nb::gil_scoped_acquire gil;
    const std::string code = spirv_of(viewbridge::sycl::translate(source));
    const nb::object queue = default_queue(place.device);
    const nb::object program =
        nb::module_::import_("dpctl.program")
            .attr("create_program_from_spirv")(queue, nb::bytes(code.data(), code.size()));
    const std::string name = std::string("__sycl_kernel_") + viewbridge::sycl::entry_name;
    return nb::make_tuple(program.attr("get_sycl_kernel")(name.c_str()), program).release().ptr();
  }

  /// It waits, since dpctl's queue is not in order.
  void submit(const core::Place& place, const vb_launch& launch) override {
    const nb::gil_scoped_acquire gil;
    const nb::object raw = nb::module_::import_("dpctl").attr("RawKernelArg");
    nb::list parameters;
    for (std::uint32_t which = 0; which < launch.parameter_count; ++which) {
      const vb_text bytes = launch.parameters[which];
      parameters.append(raw(nb::bytes(bytes.data, bytes.length)));
    }
    const nb::handle kernel = PyTuple_GET_ITEM(static_cast<PyObject*>(launch.kernel), 0);
    const nb::list threads(
        nb::make_tuple(std::uint64_t{launch.blocks} * launch.threads, launch.layers));
    const nb::list block(nb::make_tuple(launch.threads, 1));
    default_queue(place.device)
        .attr("submit_async")(kernel, parameters, threads, block)
        .attr("wait")();
  }

  std::optional<bool> has_icpx_;
};

}  // namespace

core::GpuDriver& driver() { return only_instance<DpctlDriver>(); }

}  // namespace viewbridge::python::sycl
