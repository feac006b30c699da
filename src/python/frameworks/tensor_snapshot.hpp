// Tells whether a PyTorch tensor is as it was made.
#pragma once

#include <memory>

#include "python/frameworks/framework.hpp"
#include "python/protocols/dlpack_abi.hpp"

namespace viewbridge::python {

class TensorSnapshots {
 public:
  /// `exchange` may be null.
  TensorSnapshots(nb::handle torch, const dlpack::ExchangeApi* exchange);

  /// Null unless snapshots are known to notice every change in this version of PyTorch.
  std::unique_ptr<Snapshot> take(nb::handle tensor) const;

 private:
  bool notices_changes(nb::handle torch) const;

  const dlpack::ExchangeApi* exchange_;
  bool reliable_;
};

}  // namespace viewbridge::python
