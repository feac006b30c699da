#include "emulator/scan/gpu_passes.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstddef>
#include <map>
#include <string>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "device/copies/copy.hpp"
#include "device/cuda/driver.hpp"
#include "device/drivers/cuda_library.hpp"
#include "device/memory/buffer.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "emulator/scan/gpu_source.hpp"

namespace viewbridge::emulator {
namespace {

constexpr int most_fields = 32;
constexpr int most_loops = 44;
// A SYCL device may take only 2 kB of parameters.
constexpr int most_portable_fields = 12;
constexpr int most_portable_loops = 24;
constexpr int warps_in_block = 8;
constexpr int turns_of_lane = 8;
constexpr std::int64_t warp_size = 32;  // threads that share a piece, whatever the device's width
constexpr std::int64_t piece_turns = warp_size * turns_of_lane;
constexpr const char* scan_label = "viewbridge::scan";

struct JobField {
  void* data;
  const void* other;
  const double* table;
  double low;
  double high;
  std::int64_t pieces;
  vb_dtype part;
  std::uint8_t first_loop;
  std::uint8_t depth;
  bool was_marked;
  bool allows_nan;
  // For a matrix: its elements, and the product and shift that divide by its width.
  std::uint32_t flat_count = 0;
  std::uint32_t magic = 0;
  std::uint32_t shift = 0;
};

template <int Fields, int Loops>
struct JobOf {
  std::int32_t* failed;
  void* bad_rows;
  std::array<JobField, Fields> fields;
  std::array<WalkLoop, Loops> loops;
};
using Job = JobOf<most_fields, most_loops>;
using PortableJob = JobOf<most_portable_fields, most_portable_loops>;
static_assert(sizeof(PortableJob) <= 2048);
static_assert(sizeof(Job) <= 4096, "the limit on a kernel's parameters");

struct GuardKernels {
  cuda::Handle scan;
  cuda::Handle merge;
};

GuardKernels compile_guard_kernels(const core::Place& place) {
  if (place.space != VB_CUDA_SPACE) {
    core::GpuDriver& driver = core::compiling_driver_for(place);
    return {driver.kernel_for(place, portable_guard_source("viewbridge_scan")),
            driver.kernel_for(place, portable_guard_source("viewbridge_merge"))};
  }
  cuda::Handle module = cuda::compile(place.device, guard_source());
  return {cuda::function_in(module, "viewbridge_scan"),
          cuda::function_in(module, "viewbridge_merge")};
}

/// Two threads may both compile them.
GuardKernels guard_kernels_for(const core::Place& place) {
  using Key = std::pair<const core::GpuDriver*, std::int32_t>;
  static auto& known = *new std::map<Key, GuardKernels>;
  const Key key(core::driver_for(core::vendor_of(place.space)), place.device);
  auto lock = core::lock_library();
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  const GuardKernels made = compile_guard_kernels(place);
  lock.lock();
  return known.emplace(key, made).first->second;
}

/// The memory of the array's GPU.
core::Place gpu_of(const vb_array& array) {
  core::Place place = core::work_place_of(array);
  if (place.runtime == nullptr) place.runtime = array.runtime;
  return place;
}

/// Sends a vector or a matrix of reals, with one pair of limits, down the kernel's quick path.
void try_as_matrix(const Walk& walk, JobField& field) {
  constexpr std::uint32_t index_bits = 31;
  const std::int64_t width = walk.loops[0].count;
  const std::int64_t count = walk.piece_count(1);
  if (walk.depth > 2 || walk.loops[0].step.at != 1 || count >> index_bits != 0 ||
      walk.part.kind != VB_FLOAT || walk.part.itemsize < sizeof(float) || field.table != nullptr) {
    return;
  }
  // Granlund and Montgomery's rule, which is exact for every index below 2^31.
  field.shift = index_bits;
  while (std::int64_t{1} << (field.shift - index_bits) < width) ++field.shift;
  field.magic = static_cast<std::uint32_t>(((std::int64_t{1} << field.shift) / width) + 1);
  field.flat_count = static_cast<std::uint32_t>(count);
  field.pieces = (count + piece_turns - 1) / piece_turns;
}

/// Gathers fields into as few launches as a kernel's parameters allow.
class Launcher {
 public:
  Launcher(cuda::Handle kernel, const core::Place& place, std::int32_t* failed, void* bad_rows)
      : kernel_(kernel),
        place_(place),
        driver_(core::driver_for(core::vendor_of(place.space))),
        job_{failed, bad_rows, {}, {}} {}

  JobField& add(const Walk& walk, void* data, const void* other) {
    const bool is_portable = driver_ != nullptr;
    if (fields_ == (is_portable ? most_portable_fields : most_fields) ||
        loops_ + walk.depth > (is_portable ? most_portable_loops : most_loops)) {
      launch();
    }
    const std::int64_t pieces = walk.piece_count(piece_turns);
    std::copy_n(walk.loops.begin(), walk.depth, job_.loops.begin() + loops_);
    JobField& field = job_.fields.at(fields_++);
    field = {data,
             other,
             nullptr,
             -DBL_MAX,
             DBL_MAX,
             pieces,
             walk.part,
             static_cast<std::uint8_t>(loops_),
             static_cast<std::uint8_t>(walk.depth),
             false,
             false};
    loops_ += walk.depth;
    return field;
  }

  void launch() {
    constexpr std::int64_t enough_blocks = 4096;
    std::int64_t pieces = 0;
    for (int at = 0; at < fields_; ++at) pieces = std::max(pieces, job_.fields.at(at).pieces);
    const std::int64_t blocks = (pieces + warps_in_block - 1) / warps_in_block;
    submit({static_cast<unsigned>(std::min(blocks, enough_blocks)),
            unsigned{warp_size * warps_in_block}, 0, static_cast<unsigned>(fields_)});
    if (job_.failed != nullptr) job_.failed += fields_;
    fields_ = loops_ = 0;
  }

 private:
  void submit(const core::Grid& grid) {
    if (driver_ == nullptr) {
      void* parameter = &job_;
      return cuda::call(cuda::driver().launch, kernel_, grid.blocks, grid.layers, 1U, grid.threads,
                        1U, 1U, 0U, core::stream_on(place_), &parameter, nullptr);
    }
    PortableJob job{job_.failed, job_.bad_rows, {}, {}};
    std::copy_n(job_.fields.begin(), fields_, job.fields.begin());
    std::copy_n(job_.loops.begin(), loops_, job.loops.begin());
    driver_->launch(place_, kernel_, grid, {core::bytes_of(job)});
  }

  cuda::Handle kernel_;
  core::Place place_;
  core::GpuDriver* driver_;  // null on CUDA
  Job job_;
  int fields_ = 0;
  int loops_ = 0;
};

vb_array vector_over(const std::vector<std::uint8_t>& bytes) {
  const auto count = static_cast<std::int64_t>(bytes.size());
  return core::describe_foreign(const_cast<std::uint8_t*>(bytes.data()), {VB_UINT, 1}, 1, &count,
                                nullptr);
}

core::Buffer upload_rows(const std::vector<std::uint8_t>& rows, const core::Place& place) {
  if (rows.empty()) return {};
  core::Buffer copy = core::take_buffer(vector_over(rows), place, scan_label);
  core::copy(copy.array, vector_over(rows));
  return copy;
}

}  // namespace

cuda::Source guard_source() {
  return {guard_kernels,
          {"--std=c++17", "-DFIELDS=" + std::to_string(most_fields),
           "-DLOOPS=" + std::to_string(most_loops), "-DWARPS=" + std::to_string(warps_in_block),
           "-DTURNS=" + std::to_string(turns_of_lane)}};
}

core::KernelSource portable_guard_source(const char* name) {
  const std::string sizes = "constexpr int FIELDS = " + std::to_string(most_portable_fields) +
                            ", LOOPS = " + std::to_string(most_portable_loops) +
                            ", WARPS = " + std::to_string(warps_in_block) +
                            ", TURNS = " + std::to_string(turns_of_lane) + ";";
  return {sizes + guard_kernels, "", name, {"Job"}};
}

bool has_gpu_passes(const vb_array& array) {
  if (!core::belongs_to_device(array.space) || core::prefers_kokkos_backend) return false;
  const core::Vendor vendor = core::vendor_of(array.space);
  if (vendor != core::Vendor::cuda && !core::host_can_read(array.space)) {
    core::compiling_driver_for(core::place_of(array));
  }
  return core::can_compile_for(vendor);
}

std::vector<bool> scan_on_gpu(const std::vector<const Check*>& checks,
                              std::vector<std::uint8_t>& bad_rows) {
  const core::Place place = gpu_of(checks.front()->array);
  const core::DeviceScope scope(place);
  const auto count = static_cast<std::int64_t>(checks.size());
  // The kernel writes these only on a failure, so a good call copies nothing to the host.
  const core::Buffer flags = core::take_buffer(
      core::describe_shape({VB_INT, 4}, 1, &count),
      {place.runtime, core::pinned_space_for(place.space), place.device}, scan_label);
  auto* const failed = static_cast<std::int32_t*>(flags.array.data);
  std::fill_n(failed, count, 0);
  const core::Buffer rows = upload_rows(bad_rows, place);

  Launcher launcher(guard_kernels_for(place).scan, place, failed, rows.array.data);
  core::order_after_queued(place, core::Side::device);
  for (const Check* check : checks) {
    const Limits* const limits = check->limits;
    const Walk walk(*check, !bad_rows.empty());
    JobField& field = launcher.add(walk, check->array.data,
                                   check->before != nullptr ? check->before->data : nullptr);
    field.was_marked = check->was_marked;
    if (limits != nullptr) {
      field.low = limits->pairs()[0];
      field.high = limits->pairs()[1];
      field.allows_nan = limits->allows_nan();
      if (limits->count() > 1) field.table = limits->pairs_on(core::work_place_of(check->array));
    }
    try_as_matrix(walk, field);
  }
  launcher.launch();
  core::order_after_queued(place, core::Side::host);
  if (rows) core::copy(vector_over(bad_rows), rows.array);
  return std::vector<bool>(failed, failed + count);
}

void merge_on_gpu(const vb_array& destination, const vb_array& source, int row_axis,
                  const std::vector<std::uint8_t>& bad_rows) {
  const core::Place place = gpu_of(destination);
  const core::DeviceScope scope(place);
  const core::Buffer rows = upload_rows(bad_rows, place);
  Launcher launcher(guard_kernels_for(place).merge, place, nullptr, rows.array.data);
  launcher.add(Walk(destination, &source, row_axis, true, false), destination.data, source.data);
  core::order_after_queued(place, core::Side::device);
  launcher.launch();
  core::order_after_queued(place, core::Side::device);
}

}  // namespace viewbridge::emulator
