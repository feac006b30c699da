// An exported model, ready to run. This is all that the rest of the project sees of the engine.
//
// Every failure is a core::Refusal that starts with the path, or std::bad_alloc.
#pragma once

#include <map>
#include <memory>

#include "network/runnable.hpp"
#include "network/signature.hpp"

namespace viewbridge::network {

struct GraphSource;
namespace cpu {
struct Kernels;
}
namespace gpu {
struct Kernel;
}

/// Any number of threads may use one at once.
class Network final : public Runnable {
 public:
  explicit Network(const std::string& path);
  Network(std::string name, std::shared_ptr<const GraphSource> source, const cpu::Kernels& kernels);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() override;

  /// For a derivative, such as "energy.onnx.adjoint()".
  const std::string& path() const;
  const Signature& signature() const;
  /// The file's `metadata_props`.
  const std::map<std::string, std::string>& metadata() const;

  /// It is made once, and may outlive this.
  std::shared_ptr<const Network> derivative(vb_derivative which) const;

  /// Sets the dtype, rank and extents of `outputs`, which has room for each, and nothing else.
  void describe_outputs(Arrays inputs, vb_array* outputs) const override;

  /// Arrays have any strides. Real ones may be float32 or
  /// float64 and integer ones int32 or int64, whatever the model has. An input with one element, or
  /// one for each row, may be given as an array of rank 0 and any number type.
  ///
  /// Outputs may overlap inputs in any way, but not each other. A number that does not fit its new
  /// type and an index out of range are refused, after other rows have been written. Any other
  /// refusal comes first. A call like an earlier one allocates nothing.
  ///
  /// With a `gpu`, the work is only queued, on the stream of the `StreamScope`, and arrays
  /// out of its reach are copied. What is found while the model runs is then refused by a later
  /// call. With none, the host must be able to read every array. A `Venue` does the ordering.
  void run(Arrays inputs, Arrays outputs, const Threads& threads = {},
           const core::Place& gpu = on_cpu) const override;

  /// Refuses what has been found on a GPU since this was last asked.
  void report_faults() const override;

  /// For tests with no GPU: what such a call would launch. Gives the number of rows.
  std::int64_t write_kernel(Arrays inputs, Arrays outputs, gpu::Kernel& kernel,
                            std::vector<std::int64_t>& words) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What a file holds, even if it cannot run.
struct Summary {
  Signature signature;
  std::map<std::string, std::string> metadata;
  std::int64_t opset;
  std::int64_t weight_bytes;
  /// Multiply-adds and other operations for a row, or for a call of a model that runs whole.
  /// VB_ANY where that depends on a free extent, or the model cannot run.
  std::int64_t operations;
  std::vector<std::string> unsupported;
};

Summary inspect(const std::string& path);

}  // namespace viewbridge::network
