#include "emulator/scan/cuda_passes.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstddef>
#include <map>
#include <string>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "device/buffer.hpp"
#include "device/copy.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda_library.hpp"
#include "device/ordering.hpp"
#include "device/stream_scope.hpp"
#include "emulator/scan/cuda_source.hpp"

namespace viewbridge::emulator {
namespace {

constexpr int most_fields = 32;
constexpr int most_loops = 44;
constexpr int warps_in_block = 8;
constexpr int turns_of_lane = 8;
constexpr std::int64_t warp_size = 32;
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

struct Job {
  std::int32_t* failed;
  void* bad_rows;
  std::array<JobField, most_fields> fields;
  std::array<WalkLoop, most_loops> loops;
};
static_assert(sizeof(Job) <= 4096, "the limit on a kernel's parameters");

struct GuardKernels {
  cuda::Handle scan;
  cuda::Handle merge;
};

/// Two threads may both compile them.
GuardKernels guard_kernels_for(std::int32_t device) {
  static auto& known = *new std::map<std::int32_t, GuardKernels>;
  auto lock = core::lock_library();
  if (const auto found = known.find(device); found != known.end()) return found->second;
  lock.unlock();
  cuda::Handle module = cuda::compile(device, guard_source());
  const GuardKernels made{cuda::function_in(module, "viewbridge_scan"),
                          cuda::function_in(module, "viewbridge_merge")};
  lock.lock();
  return known.emplace(device, made).first->second;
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
  Launcher(cuda::Handle kernel, std::int32_t device, std::int32_t* failed, void* bad_rows)
      : kernel_(kernel), stream_(core::cuda_stream_on(device)), job_{failed, bad_rows, {}, {}} {}

  JobField& add(const Walk& walk, void* data, const void* other) {
    if (fields_ == most_fields || loops_ + walk.depth > most_loops) launch();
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
    void* parameter = &job_;
    cuda::call(cuda::driver().launch, kernel_,
               static_cast<unsigned>(std::min(blocks, enough_blocks)),
               static_cast<unsigned>(fields_), 1U, unsigned{warp_size * warps_in_block}, 1U, 1U, 0U,
               stream_, &parameter, nullptr);
    if (job_.failed != nullptr) job_.failed += fields_;
    fields_ = loops_ = 0;
  }

 private:
  cuda::Handle kernel_;
  cuda::Handle stream_;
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
  core::Buffer copy = core::take_buffer(vector_over(rows),
                                        {place.runtime, VB_CUDA_SPACE, place.device}, scan_label);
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

bool has_cuda_passes(const vb_array& array) {
  return (array.space == VB_CUDA_SPACE || array.space == VB_CUDA_UVM_SPACE) &&
         !core::prefers_kokkos_backend && cuda::has_compiler();
}

std::vector<bool> scan_on_cuda(const std::vector<const Check*>& checks,
                               std::vector<std::uint8_t>& bad_rows) {
  const core::Place place = core::place_of(checks.front()->array);
  const core::cuda::InContext scope(core::cuda::context_of(place.device));
  const auto count = static_cast<std::int64_t>(checks.size());
  // The kernel writes these only on a failure, so a good call copies nothing to the host.
  const core::Buffer flags =
      core::take_buffer(core::describe_shape({VB_INT, 4}, 1, &count),
                        {place.runtime, VB_CUDA_HOST_PINNED_SPACE, place.device}, scan_label);
  auto* const failed = static_cast<std::int32_t*>(flags.array.data);
  std::fill_n(failed, count, 0);
  const core::Buffer rows = upload_rows(bad_rows, place);

  Launcher launcher(guard_kernels_for(place.device).scan, place.device, failed, rows.array.data);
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
      if (limits->count() > 1) field.table = limits->pairs_on(place.device);
    }
    try_as_matrix(walk, field);
  }
  launcher.launch();
  core::order_after_queued(place, core::Side::host);
  if (rows) core::copy(vector_over(bad_rows), rows.array);
  return std::vector<bool>(failed, failed + count);
}

void merge_on_cuda(const vb_array& destination, const vb_array& source, int row_axis,
                   const std::vector<std::uint8_t>& bad_rows) {
  const core::Place place = core::place_of(destination);
  const core::cuda::InContext scope(core::cuda::context_of(place.device));
  const core::Buffer rows = upload_rows(bad_rows, place);
  Launcher launcher(guard_kernels_for(place.device).merge, place.device, nullptr, rows.array.data);
  launcher.add(Walk(destination, &source, row_axis, true, false), destination.data, source.data);
  core::order_after_queued(place, core::Side::device);
  launcher.launch();
  core::order_after_queued(place, core::Side::device);
}

}  // namespace viewbridge::emulator
