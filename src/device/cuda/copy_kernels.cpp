#include "device/cuda/copy_kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "array/blocking.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::cuda {
namespace {

constexpr int widest_word = 16;
constexpr int tile_side = 32;
constexpr int block_size = 256;

/// The kernels' `Job`. Steps count words, and a run of several words is a loop of its own.
struct Job {
  alignas(widest_word) std::array<char, widest_word> element;
  void* to;
  const void* from;  // null for a fill
  std::int64_t total;
  std::int64_t depth;
  std::array<core::Loop, VB_MAX_RANK + 1> loops;
};

constexpr const char* source = R"(
typedef long long Index;
struct Loop { Index count, to_step, from_step; };
struct Job {
  alignas(16) Word element[16 / sizeof(Word)];
  Word* to;
  const Word* from;
  Index total, depth;
  Loop loops[MAX_DEPTH];
};

// Unrolled, so that the loops stay in the parameter space.
template <int First>
__device__ void locate(const Job& job, Index index, Index& to, Index& from) {
#pragma unroll
  for (int d = First; d < MAX_DEPTH; ++d) {
    if (d >= job.depth) break;
    const Index outer = d + 1 < job.depth ? index / job.loops[d].count : 0;
    const Index position = index - outer * job.loops[d].count;
    to += position * job.loops[d].to_step;
    from += position * job.loops[d].from_step;
    index = outer;
  }
}

extern "C" __global__ void viewbridge_copy(const Job job) {
  const Index threads = Index(gridDim.x) * BLOCK;
  for (Index i = Index(blockIdx.x) * BLOCK + threadIdx.x; i < job.total; i += threads) {
    Index to = 0, from = 0;
    locate<0>(job, i, to, from);
    job.to[to] = job.from != nullptr ? job.from[from] : job.element[from];
  }
}

// A sum needs no order, and the mixing keeps changes from cancelling.
extern "C" __global__ void viewbridge_checksum(const Job job) {
  typedef unsigned long long Hash;
  const Index threads = Index(gridDim.x) * BLOCK;
  Hash sum = 0;
  for (Index i = Index(blockIdx.x) * BLOCK + threadIdx.x; i < job.total; i += threads) {
    Index to = 0, from = 0;
    locate<0>(job, i, to, from);
    const Word word = job.from[from];
    Hash halves[2] = {}, hash = i + 1;
    memcpy(halves, &word, sizeof(word));
    for (const Hash half : halves) {
      hash = (hash * 0x9E3779B97F4A7C15ULL ^ half) * 0xC2B2AE3D27D4EB4FULL;
      hash ^= hash >> 32;
    }
    sum += hash;
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(reinterpret_cast<Hash*>(job.to), sum);
}

// A block reads a tile along the source's fast axis, and writes it along the destination's.
extern "C" __global__ void viewbridge_transpose(const Job job) {
  __shared__ Word tile[SIDE][SIDE + 1];
  const Loop written = job.loops[0], read = job.loops[1];
  const Index across = (written.count + SIDE - 1) / SIDE, down = (read.count + SIDE - 1) / SIDE;
  const int lane = threadIdx.x % SIDE, first = threadIdx.x / SIDE;
  for (Index t = blockIdx.x; t < job.total; t += gridDim.x) {
    const Index i = t % across * SIDE, j = t / across % down * SIDE;
    Index to = 0, from = 0;
    locate<2>(job, t / across / down, to, from);
#pragma unroll
    for (int k = 0; k < SIDE; k += BLOCK / SIDE) {
      const int row = first + k;
      if (i + row < written.count && j + lane < read.count) {
        tile[row][lane] = job.from[from + (i + row) * written.from_step + (j + lane) * read.from_step];
      }
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < SIDE; k += BLOCK / SIDE) {
      const int row = first + k;
      if (i + lane < written.count && j + row < read.count) {
        job.to[to + (i + lane) * written.to_step + (j + row) * read.to_step] = tile[lane][row];
      }
    }
    __syncthreads();
  }
}
)";

struct Kernels {
  Handle copy;
  Handle transpose;
  Handle checksum;
};

Handle compile_with(std::int32_t device, std::vector<std::string> options) {
  options.insert(options.end(),
                 {"-DMAX_DEPTH=" + std::to_string(VB_MAX_RANK + 1),
                  "-DSIDE=" + std::to_string(tile_side), "-DBLOCK=" + std::to_string(block_size)});
  return compile(device, {source, std::move(options)});
}

/// What `make` gave when `key` was first asked for. Two threads may both make it.
template <class Key, class Make>
auto cached(const Key& key, const Make& make) {
  static auto& known = *new std::map<Key, decltype(make())>;
  auto lock = core::lock_library();
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  const auto made = make();
  lock.lock();
  return known.emplace(key, made).first->second;
}

Kernels kernels_for(std::int32_t device, int word) {
  return cached(std::pair(device, word), [&] {
    constexpr std::array by_log_size{"char", "short", "int", "int2", "int4"};
    Handle module =
        compile_with(device, {std::string("-DWord=") + by_log_size.at(__builtin_ctz(word))});
    return Kernels{function_in(module, "viewbridge_copy"),
                   function_in(module, "viewbridge_transpose"),
                   function_in(module, "viewbridge_checksum")};
  });
}

/// The widest load that every address and step of the plan is aligned for.
int word_for(const core::CopyPlan& plan) {
  std::uint64_t bits = widest_word | plan.run | reinterpret_cast<std::uintptr_t>(plan.to) |
                       reinterpret_cast<std::uintptr_t>(plan.from);
  for (int index = 0; index < plan.depth; ++index) {
    bits |= plan.loops[index].to_step | plan.loops[index].from_step;
  }
  return 1 << __builtin_ctzll(bits);
}

Job job_for(const core::CopyPlan& plan, int word) {
  Job job{{}, plan.to, plan.from, plan.run / word, 0, {}};
  if (plan.run > word) job.loops[job.depth++] = {plan.run / word, 1, 1};
  for (int index = 0; index < plan.depth; ++index) {
    const core::Loop& loop = plan.loops[index];
    job.loops[job.depth++] = {loop.count, loop.to_step / word, loop.from_step / word};
    job.total *= loop.count;
  }
  return job;
}

std::int64_t parts_of(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

void launch(Handle kernel, std::int64_t blocks, Job& job, Handle stream) {
  constexpr std::int64_t most_blocks = 1 << 30;
  void* parameter = &job;
  call(driver().launch, kernel, static_cast<unsigned>(std::min(blocks, most_blocks)), 1U, 1U,
       unsigned{block_size}, 1U, 1U, 0U, stream, &parameter, nullptr);
}

}  // namespace

void launch_copy(std::int32_t device, core::CopyPlan plan, Handle stream) {
  const int word = word_for(plan);
  const bool in_tiles = plan.run == word && core::prepare_transposition(plan);
  Job job = job_for(plan, word);
  if (!in_tiles) {
    launch(kernels_for(device, word).copy, parts_of(job.total, block_size), job, stream);
    return;
  }
  for (const core::Loop& tiled : {job.loops[0], job.loops[1]}) {
    job.total = job.total / tiled.count * parts_of(tiled.count, tile_side);
  }
  launch(kernels_for(device, word).transpose, job.total, job, stream);
}

void launch_checksum(std::int32_t device, const core::CopyPlan& plan, void* sum) {
  constexpr std::int64_t enough_blocks = 2048;
  const int word = word_for(plan);
  Job job = job_for(plan, word);
  job.to = sum;
  launch(kernels_for(device, word).checksum,
         std::min(parts_of(job.total, block_size), enough_blocks), job,
         core::cuda_stream_on(device));
}

void launch_fill(std::int32_t device, const core::CopyPlan& plan) {
  core::CopyPlan without_source = plan;
  without_source.from = nullptr;
  const int word = word_for(without_source);
  Job job = job_for(without_source, word);
  std::memcpy(job.element.data(), plan.from, plan.run);
  launch(kernels_for(device, word).copy, parts_of(job.total, block_size), job,
         core::cuda_stream_on(device));
}

}  // namespace viewbridge::cuda
