// A host's callbacks, which may use the Views that the calls under way were given.
#pragma once

#include <cstdint>
#include <memory>

#include "call/call_records.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// How many callbacks have begun in this process.
inline std::uint64_t callback_count = 0;

/// Marks a call as under way for a scope. `records` may be null.
class UnderWay {
 public:
  explicit UnderWay(const std::shared_ptr<call::CallRecords>* records)
      : records_(records != nullptr ? records->get() : nullptr) {
    ++depth_;
    if (records_ != nullptr) enter(*records);
  }
  ~UnderWay() {
    --depth_;
    if (records_ != nullptr) leave();
  }
  UnderWay(const UnderWay&) = delete;
  UnderWay& operator=(const UnderWay&) = delete;

  static bool on_this_thread() { return calls_on_thread != 0; }

 private:
  static void enter(const std::shared_ptr<call::CallRecords>& records);
  void leave() const;

  static inline thread_local int calls_on_thread = 0;
  int& depth_ = calls_on_thread;
  const call::CallRecords* records_;
};

/// A Python function that runs a host's routine. Any thread may call it.
nb::object wrap_callback(vb_model& model);

}  // namespace viewbridge::python
