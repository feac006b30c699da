// The graphs of one function. Nothing here needs the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array/bindings.hpp"
#include "call/checks/history.hpp"
#include "call/graphs/graph_key.hpp"
#include "device/drivers/cuda_graph.hpp"

namespace viewbridge::call {

class CapturedCall {
 public:
  /// In order with the work before and after, as the call itself would be.
  void replay(const vb_call& call, const core::Place& place, History& history);
  /// Does nothing if the function has to run as well, for a check or to report an overflow.
  bool try_replay(const vb_call& call, const core::Place& place, History& history);

  /// Whether the signs are as they were when Python last found all its names unchanged.
  bool is_surely_fresh() const;
  std::string read_signs() const;
  void set_fresh_signs(std::optional<std::string> bytes);
  bool is_in_hosts_graph() const { return hosts_graphs_.use_count() > 1; }

  std::unique_ptr<core::cuda::Graph> graph;
  core::Kept used;  // the function's own arrays, whose addresses the graph has, and `bindings`
  _object* bindings = nullptr;
  std::vector<std::string_view> signs;  // memory that changes when one of Python's names does
  std::atomic<bool> is_stale = false;
  std::atomic<std::uint64_t> replays = 0;

 private:
  bool is_check_due() const;

  std::optional<std::string> fresh_signs_;
  std::shared_ptr<void> hosts_graphs_ = std::make_shared<char>();  // each of which has a share
};

class GraphCache {
 public:
  static constexpr std::size_t capacity = 64;

  /// For Python's garbage collector, since they may lead back to the function.
  int visit_bindings(int (*visit)(_object*, void*), void* context) const;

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
  std::list<Slot> joined_;  // replaced or evicted, while a host's graph still uses their arrays
  std::map<std::pair<std::int32_t, std::uint64_t>, std::weak_ptr<void>> capture_streams_;
};

}  // namespace viewbridge::call
