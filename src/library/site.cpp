#include "library/site.hpp"

#include <algorithm>
#include <utility>
#include <viewbridge/process/switch.hpp>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "library/stream.hpp"
#include "record/recorded_run.hpp"

namespace viewbridge::library {
namespace {

const vb_library& entries() { return *vb_library_table(VB_ABI_VERSION); }

vb_fallback* fallback_in(const core::Kept& pending) {
  return reinterpret_cast<vb_fallback*>(pending.get());
}

/// This thread's calls at any site that a shadow will compare whole.
thread_local int shadowed_calls = 0;

}  // namespace

Site::Site(std::string name)
    : vb_keeper{1, [](vb_keeper* self) { delete static_cast<Site*>(self); }, nullptr},
      name_(std::move(name)),
      is_recording_on_(!detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty()) {}

core::Kept Site::recorded(const std::string& name, const char* python) {
  if (name.empty()) throw core::Refusal("record: expected a name for the routine, got none.");
  record::prepare(python);  // now, since the first call may come from any thread
  return core::Kept(new Site(name));
}

core::Kept Site::on_trial(vb_model& model, std::int32_t kind) {
  auto* const site = new Site(model.name);
  core::Kept kept(site);
  site->kind_ = kind;
  call::check(entries().begin_trial(&model, kind, site->trial_.receive()));
  return kept;
}

vb_keeper* Site::trial() const {
  if (trial_) return trial_.get();
  throw core::Refusal(name_ +
                      ": expected a shadow or a guard, got a site that only records. It has no "
                      "settings and no figures.");
}

Site::UnderWay& Site::enter() {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = calls_.try_emplace(std::this_thread::get_id());
  if (is_new) return entry->second;
  throw core::Refusal(name_ +
                      ": begin came before the finish of this thread's last call. Call finish "
                      "after each begin, also when the routine was not needed.");
}

/// A node keeps its address, and the pending call may point into it.
Site::Calls::node_type Site::leave() {
  const std::lock_guard lock(mutex_);
  return calls_.extract(std::this_thread::get_id());
}

void Site::start(UnderWay& one) {
  if (kind_ == VB_GUARD) {
    vb_fallback* fallback = nullptr;
    call::check(entries().guard_before(trial_.get(), &one.call, &fallback));
    one.pending = core::Kept(reinterpret_cast<vb_keeper*>(fallback));
  } else if (kind_ == VB_SHADOW) {
    call::check(entries().shadow_before(trial_.get(), &one.call, one.pending.receive()));
    if (one.pending) ++shadowed_calls;
  } else {
    call::check(entries().record_before(&one.call, nullptr, one.pending.receive()));
  }
}

bool Site::begin(const vb_argument* arguments, std::uint32_t size, void* stream,
                 core::Kept storage) {
  UnderWay& one = enter();
  one.call = {size, arguments, name_.c_str(), nullptr, nullptr, nullptr};
  one.storage = std::move(storage);
  try {
    one.instance = instance_for(stream, one.call);
    if (one.instance) one.call.instance = &*one.instance;
    start(one);
  } catch (const std::exception&) {
    leave();
    throw;
  }
  return kind_ != VB_GUARD || one.pending;
}

bool Site::needs_row(std::int64_t row) {
  // A host may ask first, and only then begin a recorded call, which would save the skipped rows.
  if (is_recording_on_ || shadowed_calls != 0) return true;
  const std::lock_guard lock(mutex_);
  const auto entry = calls_.find(std::this_thread::get_id());
  if (kind_ != VB_GUARD || entry == calls_.end()) return true;
  const vb_fallback* const bad = fallback_in(entry->second.pending);
  return bad != nullptr && (bad->row_count == VB_ANY ||
                            std::binary_search(bad->rows, bad->rows + bad->row_count, row));
}

core::Kept Site::finish() {
  const auto entry = leave();
  if (!entry) return {};
  const auto& [call, instance, storage, pending] = entry.mapped();
  constexpr vb_argument nothing{VB_NONE_ARGUMENT, nullptr};
  if (!pending) return storage;
  if (kind_ == VB_GUARD) {
    call::check(entries().guard_after(trial_.get(), fallback_in(pending), &call, &nothing));
  } else if (kind_ == VB_SHADOW) {
    --shadowed_calls;
    call::check(entries().shadow_after(trial_.get(), pending.get(), &call, &nothing));
  } else {
    call::check(entries().record_after(pending.get(), &call, &nothing, nullptr));
  }
  return storage;
}

}  // namespace viewbridge::library
