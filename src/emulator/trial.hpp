// A model whose failures are counted, and do not reach the simulation.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "array/bindings.hpp"
#include "array/difference.hpp"
#include "array/errors.hpp"
#include "call/failure.hpp"

namespace viewbridge::emulator {

class Trial {
 public:
  /// `consequence` is a literal, for the warning at the first failure.
  Trial(vb_model* model, const char* consequence)
      : model_(core::Kept::share(&model->keeper)), consequence_(consequence) {}

  /// Counts the call.
  void run(const vb_call& call);

  /// Whether `action` succeeded. Ctrl-C passes through.
  template <class Action>
  bool attempt(const Action& action) {
    try {
      action();
      return true;
    } catch (const call::Failure& failure) {
      if (failure.described().exit == VB_INTERRUPT) throw;
      count_failure(failure.what());
    } catch (const core::Refusal& refusal) {
      count_failure(refusal.what());
    }
    return false;
  }

  void add(const std::string& field, const core::Difference& difference);
  void read(void (*reader)(void*, const vb_tally*), void* context) const;

 private:
  struct Field {
    std::string name;
    core::Difference total;
  };

  void count_failure(const char* reason);

  core::Kept model_;
  const char* consequence_;
  // The library's lock guards these.
  std::int64_t calls_ = 0;
  std::int64_t failures_ = 0;
  std::string last_failure_;
  std::vector<Field> fields_;
};

}  // namespace viewbridge::emulator
