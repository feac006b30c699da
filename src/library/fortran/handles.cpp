#include "library/fortran/handles.hpp"

#include <sys/stat.h>

#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>
#include <viewbridge/process/paths.hpp>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "library/open.hpp"

namespace viewbridge::library::fortran {
namespace {

/// The functions that give a `Kept` leave it to be released after the lock, since that may need
/// the GIL.
struct Registry {
  Slot& fill(core::Kept object) {
    if (idle.empty()) idle.push_back(&slots.emplace_back());
    Slot& slot = *idle.back();
    idle.pop_back();
    slot.object = std::move(object);
    slot.replaces = 0;
    slot.serial = ++latest_serial;
    return slot;
  }

  core::Kept disown(const Handle& variable) {
    const auto entry = owned.extract(&variable);
    if (!entry || --entry.mapped()->owners != 0) return {};
    Slot& slot = *entry.mapped();
    slot.serial = 0;
    idle.push_back(&slot);
    return std::move(slot.object);
  }

  core::Kept own(const Handle& variable, Slot& slot) {
    ++slot.owners;  // first, since it may be the one that it had
    core::Kept old = disown(variable);
    owned.emplace(&variable, &slot);
    return old;
  }

  Slot* find(const Handle& variable) {
    if (variable.slot == nullptr) return nullptr;
    if (live_object(variable) != nullptr) return static_cast<Slot*>(variable.slot);
    const auto entry = owned.find(&variable);
    const bool is_open = entry != owned.end() && entry->second->replaces == variable.serial;
    return is_open ? entry->second : nullptr;
  }

  std::mutex mutex;
  std::deque<Slot> slots;
  std::vector<Slot*> idle;
  std::unordered_map<const Handle*, Slot*> owned;
  std::set<std::string> sources;
  std::int64_t latest_serial = 0;
};

Registry& registry() {
  static auto& only = *new Registry;  // never destroyed: a main program's variables outlast it
  return only;
}

/// Of a file's latest change. It is 0 for a Python function.
std::int64_t stamp_of(const std::string& source) {
  struct stat file{};
  if (stat(source.c_str(), &file) != 0) return 0;
  return (file.st_mtim.tv_sec * 1'000'000'000) + file.st_mtim.tv_nsec + file.st_size;
}

core::Kept opened_model(const std::string& name) {
  return core::Kept(&library::open(name, nullptr)->keeper);
}

core::Kept derivative_of(vb_keeper* model, std::int32_t derivative) {
  vb_model* derived = nullptr;
  call::check(vb_library_table(VB_ABI_VERSION)
                  ->derive(reinterpret_cast<vb_model*>(model), derivative, &derived));
  return core::Kept(&derived->keeper);
}

/// The digits of `derivatives` in base 3 are each a vb_derivative plus one, the latest last.
core::Kept opened_model(const std::string& name, std::int64_t derivatives) {
  if (derivatives == 0) return opened_model(name);
  return derivative_of(opened_model(name, derivatives / 3).get(),
                       static_cast<std::int32_t>(derivatives % 3) - 1);
}

void hold(Handle& variable, core::Kept object, const std::string& source, std::int64_t stamp,
          std::int64_t derivatives) {
  core::Kept old;
  const std::lock_guard lock(registry().mutex);
  Slot& slot = registry().fill(std::move(object));
  old = registry().own(variable, slot);
  variable = {&slot, slot.serial, registry().sources.insert(source).first->c_str(), stamp,
              derivatives};
}

}  // namespace

void open_model(Handle& model, const std::string& name) {
  const std::int64_t stamp = stamp_of(name);
  hold(model, opened_model(name), stamp != 0 ? detail::resolved(name) : name, stamp, 0);
}

void derive_model(const Handle& model, std::int32_t derivative, Handle& derived) {
  core::Kept made = derivative_of(&model_of(model).keeper, derivative);
  hold(derived, std::move(made), model.source, model.source_stamp,
       (model.derivatives * 3) + derivative + 1);
}

void hold_site(Handle& site, core::Kept opened) { hold(site, std::move(opened), "", 0, 0); }

void assign(Handle& to, const Handle& from) {
  core::Kept old;
  const std::lock_guard lock(registry().mutex);
  Slot* const slot = registry().find(from);
  old = slot != nullptr ? registry().own(to, *slot) : registry().disown(to);
  to = from;
  if (slot == nullptr) return;
  to.slot = slot;
  to.serial = slot->serial;
}

void close(Handle& handle) { assign(handle, {}); }

vb_keeper* open_again(const Handle& model) {
  if (model.slot == nullptr) throw core::Refusal("vb_model: it is not open. Call its open first.");
  std::unique_lock lock(registry().mutex);
  if (const Slot* const slot = registry().find(model)) return slot->object.get();
  lock.unlock();
  if (model.source_stamp != 0 && stamp_of(model.source) != model.source_stamp) {
    throw core::Refusal(std::string("vb_model: this copy has outlived its original, and \"") +
                        model.source + "\" has changed since. Copy a model with a scalar `=`.");
  }
  core::Kept object = opened_model(model.source, model.derivatives);
  lock.lock();
  Slot* slot = registry().find(model);  // another thread may have been quicker
  if (slot == nullptr) {
    slot = &registry().fill(std::move(object));
    slot->replaces = model.serial;
    object = registry().own(model, *slot);
  }
  lock.unlock();
  return slot->object.get();
}

}  // namespace viewbridge::library::fortran
