#include "device/drivers/cuda_graph.hpp"

#include <cstddef>
#include <map>

#include "array/blocking.hpp"

namespace viewbridge::core::cuda {
namespace {

struct GraphCalls {
  void* library = dlopen(driver_library, RTLD_LAZY);
  Entry<Handle*, unsigned> create_stream{library, "cuStreamCreate"};
  Entry<Handle, int> begin_capture{library, "cuStreamBeginCapture_v2"};
  Entry<Handle, Handle*> end_capture{library, "cuStreamEndCapture"};
  Entry<Handle, int*, std::uint64_t*, Handle*, const Handle**, std::size_t*> capture_info{
      library, "cuStreamGetCaptureInfo_v2"};
  Entry<Handle*, Handle, const Handle*, std::size_t, Handle> add_child{library,
                                                                       "cuGraphAddChildGraphNode"};
  Entry<Handle, Handle*, std::size_t, unsigned> set_dependencies{
      library, "cuStreamUpdateCaptureDependencies"};
  Entry<Handle*, Handle, unsigned long long> instantiate{library, "cuGraphInstantiateWithFlags"};
  Entry<Handle, Handle> launch{library, "cuGraphLaunch"};
  Entry<Handle> destroy_executable{library, "cuGraphExecDestroy"};
  Entry<Handle> destroy{library, "cuGraphDestroy"};
};

const GraphCalls& graph_calls() {
  static const GraphCalls calls;
  return calls;
}

}  // namespace

CaptureStream take_capture_stream(std::int32_t device) {
  static auto& idle = *new std::multimap<std::int32_t, Handle>;  // graphs may die during exit
  Handle stream = nullptr;
  {
    const auto lock = lock_library();
    if (const auto found = idle.extract(device)) stream = found.mapped();
  }
  if (stream == nullptr) {
    constexpr unsigned non_blocking = 1;
    const InContext scope(context_of(device));
    call(graph_calls().create_stream, &stream, non_blocking);
  }
  return {stream, [device](Handle returned) {
            const auto lock = lock_library();
            idle.emplace(device, returned);
          }};
}

Graph::~Graph() {
  or_report_later([this] {
    const InContext scope(context_of(device_));
    const RelaxedCapture relaxed;
    // The driver keeps whatever a launch still needs.
    if (executable_ != nullptr) call(graph_calls().destroy_executable, executable_);
    call(graph_calls().destroy, graph_);
  });
}

void Graph::launch() {
  const InContext scope(context_of(device_));
  Handle stream = cuda_stream_on(device_);
  const std::lock_guard lock(mutex_);
  if (stream != nullptr && is_capturing(stream)) return join_capture(stream);
  if (executable_ == nullptr) call(graph_calls().instantiate, &executable_, graph_, 0ULL);
  call(graph_calls().launch, executable_, stream);
}

void Graph::join_capture(Handle stream) const {
  constexpr unsigned replaces = 1;
  int status = 0;
  Handle outer = nullptr;
  const Handle* last_nodes = nullptr;
  std::size_t count = 0;
  call(graph_calls().capture_info, stream, &status, nullptr, &outer, &last_nodes, &count);
  Handle node = nullptr;
  call(graph_calls().add_child, &node, outer, last_nodes, count, graph_);
  call(graph_calls().set_dependencies, stream, &node, std::size_t{1}, replaces);
}

Capture::Capture(std::int32_t device, const CaptureStream& stream)
    : device_(device), stream_(stream.get()), scope_(device, stream_) {
  constexpr int lets_frameworks_allocate = 2;
  call(graph_calls().begin_capture, stream_, lets_frameworks_allocate);
  try {
    keep_with_capture(stream_, Kept(new Boxed<CaptureStream>(stream)));
  } catch (const std::exception&) {
    abandon();
    throw;
  }
}

Capture::~Capture() {
  if (!has_ended_) abandon();
}

void Capture::abandon() noexcept {
  Handle graph = nullptr;
  // If this fails, it is for the cause that the caller is already reporting.
  if (graph_calls().end_capture.function(stream_, &graph) != 0) return;
  const Graph unused(device_, graph);
}

std::unique_ptr<Graph> Capture::end() {
  has_ended_ = true;
  Handle graph = nullptr;
  call(graph_calls().end_capture, stream_, &graph);
  return std::make_unique<Graph>(device_, graph);
}

}  // namespace viewbridge::core::cuda
