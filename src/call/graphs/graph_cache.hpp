// The graphs of one function. Nothing here needs the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "array/bindings.hpp"
#include "call/checks/history.hpp"
#include "call/graphs/graph_key.hpp"
#include "device/cuda_graph.hpp"

namespace viewbridge::call {

struct CapturedCall {
  /// Whether the next replay has to be compared with a plain call.
  bool is_check_due() const;
  /// In order with the work before and after, as the call itself would be.
  void replay(const vb_call& call, const core::Place& place);

  std::unique_ptr<core::cuda::Graph> graph;
  core::Kept used;  // the function's own arrays, whose addresses the graph has
  std::atomic<std::uint64_t> replays = 0;
};

class GraphCache {
 public:
  static constexpr std::size_t capacity = 64;

  /// Replays the call's graph, unless there is none or the function has to run as well.
  bool try_replay(const vb_call& call, const GraphKey& key, const History& history,
                  std::size_t array_count);

  /// Null if it has none.
  std::shared_ptr<CapturedCall> find(const GraphKey& key);
  bool has_seen(const GraphKey& key);
  /// With null, only the key is remembered. The one that was used longest ago may have to go.
  void store(const GraphKey& key, std::shared_ptr<CapturedCall> captured);

  /// The same one for all calls that run on one stream.
  core::cuda::CaptureStream capture_stream(std::int32_t device, std::uint64_t stream);

 private:
  struct Slot {
    std::string key;
    std::shared_ptr<CapturedCall> captured;
  };

  /// Moves it to the front. The caller holds the library's lock.
  Slot* touch(const GraphKey& key);

  std::list<Slot> slots_;
  std::map<std::pair<std::int32_t, std::uint64_t>, std::weak_ptr<void>> capture_streams_;
};

}  // namespace viewbridge::call
