#include "linalg/cuda/fused.hpp"

#include <climits>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "array/errors.hpp"
#include "linalg/cuda/engine.hpp"
#include "linalg/thresholds.hpp"

namespace viewbridge::cuda {
namespace {

using linalg::Handover;
using linalg::Index;
using linalg::Job;
using linalg::Kernel;
using linalg::Problem;
using linalg::thresholds;

struct Compiled {
  void launch(Job job, Handover handover, Station::Alarm alarm, int sides, Handle stream) const {
    const Index blocks = (job.inputs[0].count + teams_in_block - 1) / teams_in_block;
    if (blocks > INT_MAX)
      throw core::Refusal("expected fewer than 2**31 matrices. Split the batch.");
    std::array<void*, 4> parameters{&job, &handover, static_cast<void*>(&alarm.key),
                                    static_cast<void*>(&alarm.is_raised)};
    call(driver().launch, function, static_cast<unsigned>(blocks), static_cast<unsigned>(sides), 1U,
         block_size, 1U, 1U, 0U, stream, parameters.data(), nullptr);
  }

  Handle function;
  unsigned block_size;
  Index teams_in_block;
};

const std::vector<Compiled>& compiled_for(std::int32_t device, Problem problem, linalg::Type type) {
  using Key = std::tuple<std::int32_t, linalg::Type, Kernel, int, int, int>;
  static auto& known = *new std::map<Key, std::vector<Compiled>>;
  const Key key{device, type, problem.kernel, problem.rows, problem.columns, problem.vectors};
  if (const auto found = known.find(key); found != known.end()) return found->second;
  std::vector<Compiled> made;
  for (const FusedPlan& plan : plans_for(problem, type)) {
    made.push_back({function_in(compile(device, plan.source), "viewbridge_fused"),
                    static_cast<unsigned>(plan.block_size), plan.block_size / plan.team_size});
  }
  return known.emplace(key, made).first->second;
}

/// The memory through which the stages pass on each part of a batch in turn.
struct Relay {
  Relay(linalg::Engine& engine, Problem problem, Index element_bytes, Index count) {
    const linalg::HandoverSizes sizes(problem);
    // A random matrix takes about n (n + 4) rotations, and one that needs more is only slower.
    const int n = problem.columns;
    handover.most_rotations = std::min(n * (n + 12), thresholds.most_recorded_rotations);
    const Index line = linalg::group_size * element_bytes;
    const std::array<Index, 4> group_bytes{line * sizes.sides * handover.most_rotations,
                                           line * sizes.sides * sizes.reflectors, line * sizes.band,
                                           Index{sizeof(int)} * (sizes.most_sweeps + 1)};
    const Index total = std::accumulate(group_bytes.begin(), group_bytes.end(), Index{0});
    const auto rounded_up = [](Index x, Index divisor) { return (x + divisor - 1) / divisor; };
    const Index groups = rounded_up(count, linalg::group_size);
    const Index parts =
        rounded_up(groups, std::max<Index>(thresholds.most_handover_bytes / total, 1));
    const Index part_groups = rounded_up(groups, parts);
    part = part_groups * linalg::group_size;

    // The rotations come first, since the last stage prefetches a little past them.
    auto* next = static_cast<char*>(engine.allocate(part_groups * total));
    const auto take = [&](Index bytes) -> void* {
      return std::exchange(next, next + (part_groups * bytes));
    };
    handover.rotations = take(group_bytes[0]);
    handover.reflectors = take(group_bytes[1]);
    handover.bands = take(group_bytes[2]);
    handover.sweeps = static_cast<int*>(take(group_bytes[3]));
  }

  Handover handover{};
  Index part;
};

Job part_of(Job job, Index element_bytes, Index first, Index count) {
  const auto narrow = [&](linalg::Stack& a) {
    if (a.data != nullptr) a.data = static_cast<char*>(a.data) + (first * a.step * element_bytes);
    a.count = count;
  };
  narrow(job.inputs[0]);
  for (linalg::Stack& result : job.results) narrow(result);
  return job;
}

}  // namespace

bool GpuEngine::prefers_fused(Problem problem, linalg::Type /*type*/, Index count) const {
  // Most win from one matrix on, but by 50 microseconds a call, and compiling takes a second.
  return count >= (problem.kernel == Kernel::eigh && problem.rows > 24 ? 128 : 8);
}

linalg::Index GpuEngine::run_fused(Problem problem, linalg::Type type, const Job& job,
                                   bool reports) {
  const std::vector<Compiled>& kernels = compiled_for(device_, problem, type);
  const Station::Alarm alarm = reports ? station_.alarm() : Station::Alarm{};
  if (kernels.size() == 1) {
    kernels[0].launch(job, {}, alarm, 1, stream_);
  } else {
    const Index element_bytes = dtype_of(type).itemsize;
    const int sides = std::max(linalg::HandoverSizes(problem).sides, 1);
    Relay relay(*this, problem, element_bytes, job.inputs[0].count);
    in_parts(job.inputs[0].count, relay.part, [&](Index first, Index count) {
      const Job part = part_of(job, element_bytes, first, count);
      relay.handover.first_matrix = first;
      for (const Compiled& stage : kernels)
        stage.launch(part, relay.handover, alarm, &stage == &kernels.back() ? sides : 1, stream_);
    });
    release(relay.handover.rotations);  // while the GPU is busy, and not after waiting for it
  }
  Index key = linalg::no_failure;
  if (!reports) return key;
  wait();
  if (*alarm.is_raised == 0) return key;
  read(&key, alarm.key, sizeof(key));
  station_.reset_alarm();
  return key;
}

}  // namespace viewbridge::cuda
