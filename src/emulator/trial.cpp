#include "emulator/trial.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "array/blocking.hpp"
#include "array/masked_traps.hpp"
#include "array/text.hpp"
#include "emulator/figures/report.hpp"
#include "record/recorded_run.hpp"

namespace viewbridge::emulator {
namespace {

/// The trials that have counts to print, and the process that has to. The library's lock guards it.
std::map<const Trial*, pid_t>& unreported() {
  static auto& only = *new std::map<const Trial*, pid_t>;  // a static trial may outlive any other
  return only;
}

const char* kind_name(std::int32_t kind) { return kind == VB_SHADOW ? "a shadow" : "a guard"; }

std::string last_words(const Figures& figures) {
  const core::MaskedTraps masked;
  return (figures.kind == VB_SHADOW ? "the shadow of " : "the guard of ") +
         counts_text(figures.name, figures.kind, figures.counts) + '.';
}

}  // namespace

Trial::Trial(vb_model* model, std::int32_t kind) {
  if (model == nullptr || (kind != VB_SHADOW && kind != VB_GUARD)) {
    throw core::Refusal("begin_trial: expected a model and a vb_trial_kind. Open the model first.");
  }
  record::prepare(nullptr);  // now, or its failure would count as the model's
  model_ = core::Kept::share(&model->keeper);
  figures_.name = model->name;
  figures_.kind = kind;
}

Trial::~Trial() {
  auto lock = core::lock_library();
  const auto entry = unreported().extract(this);
  lock.unlock();
  if (entry && entry.mapped() == getpid()) core::warn(last_words(figures_));
}

void Trial::print_all_counts() {
  std::vector<std::string> lines;
  auto lock = core::lock_library();
  for (const auto& [trial, process] : std::exchange(unreported(), {})) {
    if (process == getpid()) lines.push_back(last_words(trial->figures_));
  }
  lock.unlock();
  for (const std::string& line : lines) core::warn(line);
}

void Trial::require_kind(std::int32_t kind) const {
  if (kind == figures_.kind) return;
  throw core::Refusal(figures_.name + ": expected " + kind_name(kind) + ", got " +
                      kind_name(figures_.kind) + ". Begin the trial with that kind.");
}

void Trial::set(std::int32_t setting, const std::string& name, double first, double second) {
  const core::MaskedTraps masked;
  for (bool is_set = false; !is_set;) {
    const std::shared_ptr<const Settings> old = settings();
    auto changed = std::make_shared<Settings>(*old);
    changed->set(figures_.kind, setting, name, first, second);
    const auto lock = core::lock_library();
    is_set = settings_ == old;
    if (is_set) settings_ = std::move(changed);
  }
}

std::shared_ptr<const Settings> Trial::settings() const {
  const auto lock = core::lock_library();
  return settings_;
}

std::int64_t Trial::count_call(std::int64_t rows) {
  const auto lock = core::lock_library();
  figures_.counts.rows += rows;
  return figures_.counts.calls++;
}

void Trial::count_failure(const std::string& reason, std::int64_t rows) {
  auto lock = core::lock_library();
  figures_.counts.last_failure = reason;
  figures_.counts.failed_rows += rows;
  if (figures_.counts.failures++ != 0) return;
  unreported().emplace(this, getpid());
  lock.unlock();
  // A Fortran module's guard is never released, nor is any when the host calls `exit`.
  [[maybe_unused]] static const int once = std::atexit(&print_all_counts);
  core::warn((figures_.kind == VB_SHADOW ? "a shadowed model failed"
                                         : "a guarded model failed, so the routine takes over") +
             (". Later failures are only counted. " + reason));
}

void Trial::add(const std::vector<FieldFigures>& fields) {
  const core::MaskedTraps masked;
  const auto lock = core::lock_library();
  for (const FieldFigures& field : fields) figures_.add(field);
}

Counts Trial::counts() const {
  const auto lock = core::lock_library();
  return figures_.counts;
}

Figures Trial::figures() const {
  const auto lock = core::lock_library();
  Figures copy = figures_;
  copy.take_tolerances(*settings_);
  return copy;
}

}  // namespace viewbridge::emulator
