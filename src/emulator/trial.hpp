// A model whose failures are counted, and do not reach the simulation.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/bindings.hpp"
#include "array/errors.hpp"
#include "call/failure.hpp"
#include "device/memory/allocation.hpp"
#include "device/order/stream_scope.hpp"
#include "emulator/figures/figures.hpp"
#include "emulator/settings.hpp"

namespace viewbridge::emulator {

/// Why `action` failed, if it did. Ctrl-C passes through.
template <class Action>
std::optional<std::string> failure_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const call::Failure& failure) {
    if (failure.described().exit == VB_INTERRUPT) throw;
    return failure.what();
  } catch (const core::Refusal& refusal) {
    return refusal.what();
  }
}

/// Puts a trial's work on the stream of a call. The host has to see the results, so this refuses a
/// stream that is being captured.
class TrialScope {
 public:
  explicit TrialScope(const vb_call& call) : scope_(call) {
    core::in_operation(call.name, [] { core::require_no_capture(core::host_place); });
  }

 private:
  core::StreamScope scope_;
};

/// If any call has failed, it prints its counts when it ends, or when the process does.
class Trial {
 public:
  Trial(vb_model* model, std::int32_t kind);
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  vb_model& model() const { return *reinterpret_cast<vb_model*>(model_.get()); }
  /// Refuses to serve as the other kind.
  void require_kind(std::int32_t kind) const;

  void set(std::int32_t setting, const std::string& name, double first, double second);
  /// A call keeps these, whatever another thread sets meanwhile.
  std::shared_ptr<const Settings> settings() const;

  /// Gives the call's number, from 0.
  std::int64_t count_call(std::int64_t rows = 0);
  /// The first is printed.
  void count_failure(const std::string& reason, std::int64_t rows = 0);
  void add(const std::vector<FieldFigures>& fields);

  Counts counts() const;
  Figures figures() const;

 private:
  static void print_all_counts();

  core::Kept model_;
  // The library's lock guards these.
  std::shared_ptr<const Settings> settings_ = std::make_shared<Settings>();
  Figures figures_;
};

}  // namespace viewbridge::emulator
