// Captures the calls of any kind of model, if VIEWBRIDGE_RECORD asks.
//
// A recording that cannot start is an error of the call. One that fails later ends with a warning,
// and the simulation goes on.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstdint>
#include <string>

#include "array/bindings.hpp"
#include "record/writer.hpp"

namespace viewbridge::record {

enum class State : std::uint8_t { unread, off, on };
extern std::atomic<State> state;

inline bool is_off() { return state.load(std::memory_order_relaxed) == State::off; }

/// Gives whether calls are recorded. If so, it loads Python, and refuses a path or a setting that
/// no recording could be written with.
bool prepare(const char* python);

/// Prints `reason`, unless that is empty.
void stop(const std::string& reason);

/// Saves the arguments, after `prepare`. Gives nothing for a call that is not recorded. What it
/// gives goes to `after`, or is dropped to forget the call.
core::Kept start(const vb_call& call, const Subject& subject);

/// Saves the writable arrays and the result. A routine may have replaced its arrays, so `call`
/// describes them anew. `error` is null unless the call failed.
void after(vb_keeper* pending, const vb_call& call, const vb_argument& result, const char* error);

}  // namespace viewbridge::record
