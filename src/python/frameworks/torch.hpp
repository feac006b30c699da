#pragma once

namespace viewbridge::python {

/// Turns PyTorch's gradient recording on or off for this thread, and returns the previous setting.
bool exchange_grad_mode(bool enabled);

}  // namespace viewbridge::python
