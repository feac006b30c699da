// Recording, shadow and guard for hosts that cannot hand over a routine, and so call it themselves
// between `begin` and `finish`.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "array/bindings.hpp"

namespace viewbridge::library {

class Site : public vb_keeper {
 public:
  static core::Kept recorded(const std::string& name, const char* python);
  /// `kind` is a vb_trial_kind.
  static core::Kept on_trial(vb_model& model, std::int32_t kind);

  const char* name() const { return name_.c_str(); }
  /// Refuses a site that only records.
  vb_keeper* trial() const;

  /// Whether the host has to run its routine. `storage` keeps the arguments until `finish`.
  bool begin(const vb_argument* arguments, std::uint32_t size, void* stream, core::Kept storage);
  /// False only for a row that keeps the model's values in this thread's call.
  bool needs_row(std::int64_t row);
  /// Gives the storage back. It does nothing after a `begin` that failed.
  core::Kept finish();

 private:
  struct UnderWay {
    vb_call call;
    std::optional<vb_instance> instance;
    core::Kept storage;
    core::Kept pending;  // of the recording, the shadow or the guard
  };

  using Calls = std::map<std::thread::id, UnderWay>;

  explicit Site(std::string name);
  UnderWay& enter();
  Calls::node_type leave();
  void start(UnderWay& one);

  std::string name_;
  bool is_recording_on_;
  std::int32_t kind_ = VB_ANY;
  core::Kept trial_;
  std::mutex mutex_;
  Calls calls_;
};

}  // namespace viewbridge::library
