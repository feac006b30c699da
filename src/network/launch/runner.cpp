#include "network/launch/runner.hpp"

#include <algorithm>

#include "array/blocking.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "network/gpu/scheduler.hpp"

namespace viewbridge::network::launch {
namespace {

gpu::Kernel kernel_for(const gpu::Stages& stages, const gpu::Tile& tile,
                       const gpu::Machine& machine, const Job& job) {
  const std::optional<gpu::Schedule> schedule = gpu::make_schedule(stages, tile, machine);
  if (!schedule) throw std::logic_error("The chosen tile does not fit.");
  return gpu::write_kernel(stages, *schedule, job.forms);
}

}  // namespace

Runner::Runner(std::shared_ptr<const Graph> graph, bool has_rows)
    : graph_(std::move(graph)), has_rows_(has_rows) {
  for (Id id = 0; id < graph_->input_count; ++id) shapes_.push_back(graph_->nodes[id].shape);
  for (const Id id : graph_->outputs) shapes_.push_back(graph_->nodes[id].shape);
}

void Runner::run(const core::Place& place, Job& job) {
  gpu::describe_fields(job.fields, shapes_, job.forms, job.words);
  DeviceCode* code = nullptr;
  while ((code = find(place, job)) == nullptr) {
    // Whoever waits for `building_` must not hold the GIL, and the search for NVRTC may need it.
    core::can_compile_for(core::vendor_of(place.space));
    core::run_unlocked([&] { build(place, job); });
  }
  code->launch(place, job.words, job.rows, job.fault);
}

DeviceCode* Runner::find(const core::Place& place, const Job& job) {
  const std::lock_guard lock(mutex_);
  Device& state = devices_[{place.space, place.device}];
  const auto tile = state.tiles.find(gpu::row_class(job.rows));
  if (tile == state.tiles.end()) return nullptr;
  for (Variant& variant : state.variants) {
    if (variant.tile == tile->second && variant.forms == job.forms) return variant.code.get();
  }
  return nullptr;
}

void Runner::build(const core::Place& place, const Job& job) {
  const std::lock_guard building(building_);
  std::unique_lock lock(mutex_);
  Device& state = devices_[{place.space, place.device}];
  lock.unlock();
  if (!stages_) stages_ = std::make_unique<gpu::Stages>(*graph_);
  if (!state.choice) {
    state.machine = machine_of(place);
    state.choice = std::make_unique<gpu::TileChoice>(*stages_, state.machine, has_rows_);
  }
  std::vector<gpu::Tile> at_hand;
  for (const Variant& variant : state.variants) at_hand.push_back(variant.tile);
  const Index rows = gpu::row_class(job.rows);
  const gpu::Tile best = state.choice->best(rows, at_hand);
  lock.lock();
  const gpu::Tile tile = state.tiles.try_emplace(rows, best).first->second;
  lock.unlock();
  if (find(place, job) != nullptr) return;
  auto code = std::make_unique<DeviceCode>(place, kernel_for(*stages_, tile, state.machine, job));
  lock.lock();
  state.variants.push_back({tile, job.forms, std::move(code)});
}

gpu::Kernel Runner::write_kernel(Job& job) const {
  gpu::describe_fields(job.fields, shapes_, job.forms, job.words);
  const gpu::Stages stages(*graph_);
  const gpu::Machine machine;
  const gpu::TileChoice choice(stages, machine, has_rows_);
  return kernel_for(stages, choice.best(gpu::row_class(job.rows), {}), machine, job);
}

}  // namespace viewbridge::network::launch
