// The GPU engine's memory, and its own kernels.
#include "linalg/cuda/engine.hpp"

#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "array/copy_plan.hpp"
#include "device/cuda/copy_kernels.hpp"
#include "device/drivers/cuda_streams.hpp"
#include "linalg/cuda/pool.hpp"

namespace viewbridge::cuda {
namespace {

constexpr unsigned program_threads = 128;

/// The text of numbers.hpp and of the programs, which the build puts here.
constexpr const char* programs =
#include "linalg_programs.inc"
    ;

constexpr const char* kernel = R"(
namespace viewbridge::linalg {

struct Addresses {
  template <class T>
  void apply(Index matrix, Index, Index) const { to[matrix] = &a.at<T>(matrix, 0); }

  Stack a;
  void** to;
};

extern "C" __global__ void viewbridge_program(const PROGRAM program, Index count, Index rows,
                                              Index columns) {
  const Index threads = Index(gridDim.x) * blockDim.x, size = rows * columns;
  for (Index i = Index(blockIdx.x) * blockDim.x + threadIdx.x; i < count * size; i += threads) {
    const Index matrix = i / size, inside = i - matrix * size, column = inside / rows;
    program.apply<ELEMENT>(matrix, inside - column * rows, column);
  }
}

}
)";

/// As in `kernel`.
struct Addresses {
  linalg::Stack a;
  void** to;
};

Handle kernel_for(std::int32_t device, std::string_view name, linalg::Type type) {
  static auto& compiled =
      *new std::map<std::tuple<std::int32_t, std::string_view, linalg::Type>, Handle>;
  if (const auto known = compiled.find({device, name, type}); known != compiled.end())
    return known->second;
  Handle module = compile(device, program_source(name, type));
  return compiled[{device, name, type}] = function_in(module, "viewbridge_program");
}

}  // namespace

Source program_source(std::string_view name, linalg::Type type) {
  constexpr std::array elements{"float", "double", "Complex<float>", "Complex<double>", "float"};
  return {std::string(programs) + kernel,
          {"--std=c++17", "--device-as-default-execution-space", "-DPROGRAM=" + std::string(name),
           std::string("-DELEMENT=") + elements.at(static_cast<std::size_t>(type))}};
}

GpuEngine::GpuEngine(std::int32_t device, Handle stream)
    : Engine(true),
      device_(device),
      stream_(stream),
      station_(Station::take(device, stream, core::cuda::is_capturing(stream))) {}

GpuEngine::~GpuEngine() {
  for (void* block : blocks_) free_on_stream(block, stream_);
  station_.give_back();
}

void* GpuEngine::allocate(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  if (station_.is_captured()) return allocate_for_graph(device_, bytes, stream_).array.data;
  if (bytes < Station::arena_bytes - arena_used_) {
    const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
    return station_.arena() + std::exchange(arena_used_, arena_used_ + rounded);
  }
  blocks_.reserve(blocks_.size() + 1);
  return blocks_.emplace_back(
      allocate_on_stream(device_, std::max<std::size_t>(bytes, 1), stream_));
}

void GpuEngine::clear(void* data, std::size_t bytes) {
  call(driver().set_bytes, data, static_cast<unsigned char>(0), bytes, stream_);
}

void GpuEngine::copy(const vb_array& destination, const vb_array& source) {
  launch_copy(device_, core::plan_copy(destination, source), stream_);
}

void GpuEngine::read(void* host, const void* data, std::size_t bytes) {
  station_.require_no_capture();
  core::run_unlocked(
      [&] {
        call(driver().queue_copy, host, data, bytes, stream_);
        call(driver().wait_for_stream, stream_);
      },
      core::device_blocker);
}

void GpuEngine::launch(const char* name, linalg::Type type, const void* program,
                       linalg::Grid grid) {
  constexpr Index most_blocks = 1 << 20;
  const Index blocks =
      ((grid.count * grid.rows * grid.columns) + program_threads - 1) / program_threads;
  std::array<void*, 4> parameters{const_cast<void*>(program), &grid.count, &grid.rows,
                                  &grid.columns};
  call(driver().launch, kernel_for(device_, name, type),
       static_cast<unsigned>(std::min(blocks, most_blocks)), 1U, 1U, program_threads, 1U, 1U, 0U,
       stream_, parameters.data(), nullptr);
}

void GpuEngine::wait() {
  station_.require_no_capture();
  core::run_unlocked([&] { call(driver().wait_for_stream, stream_); }, core::device_blocker);
}

void GpuEngine::reserve(Workspace& work) {
  work.device = allocate(work.device_bytes);
  work.host = station_.host_workspace(work.host_bytes);
}

void GpuEngine::release(void* block) {
  const auto found = std::find(blocks_.begin(), blocks_.end(), block);
  if (found == blocks_.end()) return;  // it is in the arena
  free_on_stream(block, stream_);
  blocks_.erase(found);
}

void** GpuEngine::addresses_of(const Matrices& a) {
  const Addresses program{a, static_cast<void**>(allocate(a.count * sizeof(void*)))};
  launch("Addresses", a.type, &program, {a.count, 1, 1});
  return program.to;
}

}  // namespace viewbridge::cuda
