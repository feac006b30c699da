#pragma once

namespace viewbridge::python {

/// What a function's code says that it does with one array. `viewbridge._usage` finds it out.
struct Usage {
  bool reads = false;
  bool writes = false;        // on some path
  bool writes_copy = false;   // to what is probably a copy
  bool may_skip = false;      // it has a write that may rightly touch nothing, as under a mask
  bool is_written = false;    // on every path
  bool is_filled = false;     // whole, on every path
  bool updates = false;       // with values computed from its old ones
  bool may_update = false;    // the same, unless what is written to is a copy
  bool resizes = false;       // it meets an operation that lets PyTorch change its strides
  bool rebinds = false;       // a name or an entry that held it gets another value
  bool converts = false;      // to another library's array
  bool escapes = false;       // to code that cannot be read
  bool is_kept = false;       // itself, or an array over its memory
  bool is_returned = false;   // likewise
  bool feeds_kept = false;    // something that is kept was computed from it
  bool feeds_result = false;  // or something that is returned

  // These come from the call.
  bool is_out = false;
  bool has_alias = false;  // another argument may share its elements; known where `resizes`
  bool outlived = false;   // autograd still held it after an earlier call
};

}  // namespace viewbridge::python
