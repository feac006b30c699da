#include "network/cpu/runner.hpp"

#include <algorithm>
#include <atomic>

#include "network/cpu/float_mode.hpp"

namespace viewbridge::network::cpu {
namespace {

/// Rows so large that a tile would take more than this run one at a time.
constexpr Index most_tile_bytes = Index{1} << 28;
/// Less work than this does not pay for waking a thread.
constexpr Index least_operations_per_task = 200'000;

Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

/// One row alone takes about a third of the time of a vector of rows.
Index lanes_for(const Plan& plan, Index rows) {
  if (rows <= 2 || 2 * plan.vector_lanes * plan.bytes_per_lane > most_tile_bytes) return 1;
  return rows <= plan.vector_lanes ? plan.vector_lanes : 2 * plan.vector_lanes;
}

class Workers {
 public:
  Workers(const Job& job, int threads, Scratch& scratch)
      : job_(job), lanes_(lanes_for(job.plan, job.rows)) {
    const Index tiles = divide_up(job.rows, lanes_);
    const Index tiles_per_task = divide_up(
        least_operations_per_task, std::clamp<Index>(job.plan.operations, 1, INT32_MAX) * lanes_);
    tasks_ = static_cast<int>(std::clamp<Index>(tiles / tiles_per_task, 1, std::max(threads, 1)));
    share_ = tasks_ == 1 ? job.rows : lanes_ * std::max<Index>(tiles / (tasks_ * Index{16}), 1);
    memory_ = scratch.reserve(tasks_ * lanes_ * job.plan.bytes_per_lane);
  }

  int run(const Threads& threads) {
    const auto task = [](void* self, int which) { static_cast<Workers*>(self)->work(which); };
    tasks_ == 1 ? work(0) : threads.run(threads.context, tasks_, task, this);
    return fault_;
  }

 private:
  /// Takes shares as they come, so that a slow thread holds nobody up.
  void work(int task) {
    const StandardFloatMode mode;
    std::byte* memory = memory_ + task * lanes_ * job_.plan.bytes_per_lane;
    for (Index first = 0; (first = next_row_.fetch_add(share_)) < job_.rows;) {
      const Index end = std::min(first + share_, job_.rows);
      while (first < end) {
        const Index lanes = lanes_for(job_.plan, end - first);
        run_tile({memory, lanes}, first, std::min(lanes, end - first));
        first += lanes;
      }
    }
  }

  void run_tile(Tile tile, Index first, Index rows) {
    const auto transfer = [&](std::size_t from, std::size_t end) {
      for (std::size_t which = from; which < end; ++which) {
        if (!job_.transfers[which].run(tile, first, rows)) note(static_cast<int>(which));
      }
    };
    transfer(0, job_.plan.inputs.size());
    if (!run_steps(job_.plan, tile, rows)) note(index_fault);
    transfer(job_.plan.inputs.size(), job_.transfers.size());
  }

  void note(int fault) {
    int none = no_fault;
    fault_.compare_exchange_strong(none, fault);
  }

  const Job& job_;
  Index lanes_;
  int tasks_;
  Index share_;
  std::byte* memory_;
  alignas(64) std::atomic<Index> next_row_ = 0;
  std::atomic<int> fault_ = no_fault;
};

}  // namespace

std::byte* Scratch::reserve(Index bytes) {
  if (bytes > size_ || !memory_) {
    memory_.reset();
    memory_ = std::make_unique<std::byte[]>(bytes + widest_vector);
    size_ = bytes;
  }
  return memory_.get() + (0 - reinterpret_cast<std::uintptr_t>(memory_.get())) % widest_vector;
}

int run_job(const Job& job, const Threads& threads, Scratch& scratch) {
  return job.rows == 0 ? no_fault : Workers(job, threads.count, scratch).run(threads);
}

}  // namespace viewbridge::network::cpu
