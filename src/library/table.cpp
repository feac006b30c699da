// The library's C interface.
#include <viewbridge/abi.h>

#include <cstdint>

#include "array/errors.hpp"
#include "array/masked_traps.hpp"
#include "array/ownership.hpp"
#include "call/failure.hpp"
#include "call/returned_array.hpp"
#include "call/values.hpp"
#include "device/host_description.hpp"
#include "device/order/retired_memory.hpp"
#include "device/runtimes.hpp"
#include "emulator/figures/packing.hpp"
#include "emulator/figures/tally.hpp"
#include "emulator/guard/guard.hpp"
#include "emulator/shadow.hpp"
#include "library/open.hpp"
#include "network/header/generate.hpp"
#include "network/header/row_loops.hpp"
#include "network/model/network_model.hpp"
#include "record/recorded_run.hpp"
#include "record/step.hpp"

namespace viewbridge::library {
namespace {

using call::status_of;

emulator::Trial& trial_in(vb_keeper* keeper) { return core::Boxed<emulator::Trial>::in(keeper); }

std::int32_t attach(const vb_runtime* runtime) {
  return status_of([&] { core::attach(*runtime); });
}

std::int32_t describe(const char* context, const void* data, vb_dtype dtype, std::int32_t space,
                      std::int32_t rank, const std::int64_t* extents, const std::int64_t* strides,
                      vb_array* array) {
  return status_of([&] {
    const std::int32_t readonly = array->readonly;
    *array = core::in_operation(context, [&] {
      return core::describe_for_host(array->runtime, data, dtype, space, rank, extents, strides);
    });
    array->readonly = readonly;
  });
}

std::int32_t convert(const vb_argument* argument, const vb_wanted* wanted, vb_scalar* converted) {
  return status_of([&] { *converted = call::convert(*argument, *wanted); });
}

std::int32_t open_model(const char* name, const char* python, vb_model** model) {
  return status_of([&] { *model = open(name != nullptr ? name : "", python); });
}

std::int32_t run(vb_model* model, const vb_call* call) {
  if (model != nullptr) return record::run(model, call);
  return call::set_error(
      core::Refusal("vb_model_run: expected a model, got null. Open one first."));
}

std::int32_t derive(vb_model* model, std::int32_t derivative, vb_model** derived) {
  return status_of([&] { *derived = network::derive_model(model, derivative); });
}

std::int32_t fill_out(const vb_call* call, const vb_array* returned) {
  return status_of([&] { call::fill_out_argument(*call, *returned); });
}

std::int32_t record_before(const vb_call* call, const char* python, vb_keeper** pending) {
  return status_of([&] { *pending = record::before(*call, nullptr, python).release(); });
}

std::int32_t record_after(vb_keeper* pending, const vb_call* call, const vb_argument* result,
                          const char* error) {
  return status_of([&] { record::after(pending, *call, *result, error); });
}

std::int32_t begin_trial(vb_model* model, std::int32_t kind, vb_keeper** trial) {
  return status_of([&] { *trial = new core::Boxed<emulator::Trial>(model, kind); });
}

std::int32_t set_trial(vb_keeper* trial, std::int32_t setting, const char* name, double first,
                       double second) {
  return status_of(
      [&] { trial_in(trial).set(setting, name != nullptr ? name : "", first, second); });
}

std::int32_t read_trial(vb_keeper* trial, bool is_whole, vb_tally** tally) {
  return status_of([&] {
    *tally = is_whole ? emulator::tally_of(trial_in(trial).figures())
                      : emulator::tally_of(trial_in(trial).counts());
  });
}

std::int32_t merge_tallies(const char* packed, std::size_t length, vb_tally** tally) {
  return status_of([&] {
    const core::MaskedTraps masked;
    *tally = emulator::tally_of(
        core::in_operation("merge", [&] { return emulator::unpack({packed, length}); }));
  });
}

std::int32_t save_tally(const vb_tally* tally, const char* path) {
  return status_of([&] { emulator::save(*tally, path != nullptr ? path : ""); });
}

std::int32_t shadow_before(vb_keeper* trial, const vb_call* call, vb_keeper** pending) {
  return status_of([&] { *pending = emulator::shadow_before(trial_in(trial), *call).release(); });
}

std::int32_t shadow_after(vb_keeper* trial, vb_keeper* pending, const vb_call* call,
                          const vb_argument* result) {
  return status_of([&] { emulator::shadow_after(trial_in(trial), pending, *call, *result); });
}

std::int32_t guard_before(vb_keeper* trial, const vb_call* call, vb_fallback** fallback) {
  *fallback = nullptr;
  return status_of([&] { *fallback = emulator::guard_before(trial_in(trial), *call); });
}

std::int32_t guard_after(vb_keeper* trial, vb_fallback* fallback, const vb_call* call,
                         const vb_argument* result) {
  return status_of([&] { emulator::guard_after(trial_in(trial), *fallback, *call, *result); });
}

std::int32_t generate(const vb_generation* request, vb_generated* generated) {
  return status_of([&] { *generated = network::header::generate(*request); });
}

constexpr vb_library table{&call::latest_error,
                           &call::set_error,
                           &attach,
                           &core::free_before_finalize,
                           &core::with_counts_locked,
                           &describe,
                           &convert,
                           &open_model,
                           &run,
                           &derive,
                           &fill_out,
                           &record_before,
                           &record_after,
                           &record::set_step,
                           &begin_trial,
                           &set_trial,
                           &read_trial,
                           &merge_tallies,
                           &save_tally,
                           &shadow_before,
                           &shadow_after,
                           &guard_before,
                           &guard_after,
                           &generate,
                           &network::header::row_loops};

}  // namespace
}  // namespace viewbridge::library

const vb_library* vb_library_table(std::uint32_t version) {
  return version == VB_ABI_VERSION ? &viewbridge::library::table : nullptr;
}
