// Compiles a graph for each device, tile and form of the arrays that calls ask for, and
// launches it.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "network/gpu/tile_choice.hpp"
#include "network/launch/device_code.hpp"

namespace viewbridge::network::launch {

/// A call's arrays, all within the device's reach, and room for their description.
struct Job {
  std::vector<gpu::Field> fields;
  Index rows = 0;
  /// In pinned memory.
  int* fault = nullptr;
  std::vector<gpu::Form> forms;
  Indices words;
};

/// Any number of threads may use one at once.
class Runner {
 public:
  Runner(std::shared_ptr<const Graph> graph, bool has_rows);

  /// On CUDA, the device's context is current. The host waits only for a compilation.
  void run(const core::Place& place, Job& job);

  /// What `run` would compile for an H100. It needs no GPU.
  gpu::Kernel write_kernel(Job& job) const;

 private:
  struct Variant {
    gpu::Tile tile;
    std::vector<gpu::Form> forms;
    std::unique_ptr<DeviceCode> code;
  };

  struct Device {
    gpu::Machine machine;
    std::unique_ptr<const gpu::TileChoice> choice;
    std::map<Index, gpu::Tile> tiles;  // by the class of the rows
    std::list<Variant> variants;
  };

  DeviceCode* find(const core::Place& place, const Job& job);
  void build(const core::Place& place, const Job& job);

  std::shared_ptr<const Graph> graph_;
  bool has_rows_;
  std::vector<Shape> shapes_;                                        // of the fields
  std::mutex mutex_;                                                 // for `devices_`
  std::map<std::pair<std::int32_t, std::int32_t>, Device> devices_;  // by space and number
  /// Held while compiling, which holds up only the calls that need something new.
  std::mutex building_;
  std::unique_ptr<const gpu::Stages> stages_;
};

}  // namespace viewbridge::network::launch
