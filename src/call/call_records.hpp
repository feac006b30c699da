// What a call keeps on its arrays when it stages or audits any.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

#include "call/checks/audit.hpp"
#include "call/checks/history.hpp"
#include "call/passed_array.hpp"
#include "device/copies/cast.hpp"

namespace viewbridge::call {

class CallRecords {
 public:
  /// An audited call adds every array. JAX's are immutable, and have to be row-major.
  CallRecords(History& history, bool is_immutable, bool is_audited, bool is_first)
      : is_immutable_(is_immutable),
        history_(history),
        is_audited_(is_audited),
        is_first_(is_first) {}

  /// Stages it, if `dtype` is another or with `needs_copy`. The result lasts until the next.
  PassedArray& add(PassedArray argument, vb_dtype dtype, bool needs_copy);
  /// Null for an array that was not added.
  PassedArray* find(std::size_t number);
  PassedArray* find(const vb_array* identity);

  /// Just before the function runs, and as soon as it has returned or raised.
  void begin();
  void end();
  /// Around a callback, which must find the host's own Views as the function would leave them.
  void pause();
  void resume();

  /// Once the results are written. Throws the first Mistake, or else writes the copies back.
  void finish();

 private:
  std::unique_lock<std::recursive_mutex> lock();
  void require_no_overflow(bool waits);
  void judge(std::size_t index) const;
  bool is_unfilled(std::size_t index) const;

  bool is_immutable_;
  History& history_;
  bool is_audited_;
  bool is_first_;
  std::vector<PassedArray> arrays_;
  std::size_t last_found_ = 0;
  core::CastBatch casts_;
  std::optional<Audit> audit_;
  std::recursive_mutex mutex_;  // a callback may come from any thread, and copies release the GIL
  bool is_running_ = false;
  bool had_callback_ = false;
  int pauses_ = 0;
};

}  // namespace viewbridge::call
