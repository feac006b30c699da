// What the Python package does for a recording, once it has been imported.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace viewbridge::record {

class Entry;

/// What a recording knows of the callee, besides its name.
struct Subject {
  std::int64_t object = 1;  // which of those that have this name
  std::vector<std::string> parameters{};
};

/// Each takes the GIL itself, gives a status, and does nothing once Python has ended.
struct Writer {
  /// Refuses settings that no recording could be written with.
  std::int32_t (*check)();
  /// How many of a function's calls pass for each that is saved, or 0 if none is. The first
  /// function that is saved starts the file, and opens the queue.
  std::int32_t (*interval_for)(const char* function, std::int64_t* interval);
  /// For a model that records itself.
  std::int32_t (*describe)(const vb_model& model, Subject* subject);
  std::int32_t (*add_object)(Entry& entry, _object* object);
  /// Of an array that Python owns, whose label may be a string that no bytes stand for.
  std::int32_t (*add_label)(Entry& entry, const vb_array& array);
};

extern std::atomic<const Writer*> connected_writer;

inline const Writer& writer() { return *connected_writer; }

}  // namespace viewbridge::record
