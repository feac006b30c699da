#include "tools/python/backlog.hpp"

#include <unistd.h>

#include <map>
#include <mutex>
#include <utility>

#include "tools/files/output_file.hpp"
#include "tools/fork_safe_mutex.hpp"
#include "tools/hub.hpp"
#include "tools/python/courier.hpp"
#include "tools/python/event_queue.hpp"

namespace viewbridge::tools {
namespace {

constexpr SlotSet kept_slots = set_of(Slot::provide_interface) - 1;

/// The process that keeps events for tools that have not started, or 0.
std::atomic<pid_t> waiting_process = 0;

/// This runs after the program's own exit handlers, one of which may finalize Kokkos.
[[gnu::destructor]] void report_tools_that_never_started() {
  if (waiting_process != getpid()) return;
  print_message(
      "the Python tools are left out: no event came while the program's Python ran, and it did "
      "not call Kokkos::finalize.");
}

class Backlog final : public Listener, public std::enable_shared_from_this<Backlog> {
 public:
  Backlog(std::function<bool()> is_ready, std::function<Listeners()> start)
      : Listener(kept_slots, true), is_ready_(std::move(is_ready)), start_(std::move(start)) {}

  bool on(const Event& event, Token& token) override {
    const bool needs_courier = courier::is_needed();
    if (!needs_courier) courier::catch_up();
    std::unique_lock lock(mutex_);
    if (has(openings, event.slot())) token.index = ++last_key_;  // the same for its end
    const bool is_kept = queue_.push(event, token, 0);
    if (!has_started_ && event.slot() != Slot::finalize && !is_ready_()) return is_kept;
    if (needs_courier && std::exchange(has_errand_, true) && !courier::has_room()) return is_kept;
    lock.unlock();
    if (needs_courier) {
      courier::send([self = shared_from_this()] { self->replay_all(); });
    } else {
      replay_all();
    }
    return is_kept;
  }

 private:
  /// One thread at a time replays, without the lock: it needs the GIL, which another may hold.
  void replay_all() {
    std::unique_lock lock(mutex_);
    has_errand_ = false;
    if (is_replaying_) return;
    is_replaying_ = true;
    if (!std::exchange(has_started_, true)) {
      lock.unlock();
      hand_over();
      lock.lock();
    }
    while (const auto entry = queue_.pop()) {
      lock.unlock();
      replay(entry->kept.event, entry->token.index);
      lock.lock();
    }
    is_replaying_ = false;
  }

  /// The spans and sections that are open still end here, since the hub remembers who began them.
  void hand_over() {
    waiting_process = 0;
    targets_ = start_();
    hub::remove(*this);
  }

  void replay(const Event& event, std::uint64_t span) {
    const Slot slot = event.slot();
    const bool continues = has(ends | section_uses, slot);
    const bool closes = has(ends | set_of(Slot::destroy_profile_section), slot);
    const Slot opening = has(ends, slot) ? begin_of(slot) : Slot::create_profile_section;
    for (const auto& target : targets_) {
      const auto key = std::pair(target.get(), span);
      Token token{span, 0};
      if (continues && target->hears(opening)) {
        const auto found = tokens_.find(key);
        if (found == tokens_.end()) continue;
        token = found->second;
        if (closes) tokens_.erase(found);
      }
      if (!target->hears(slot) || !hub::is_first_time(*target, slot)) continue;
      if (hub::notify(*target, event, token) && has(openings, slot)) tokens_[key] = token;
    }
  }

  std::function<bool()> is_ready_;
  std::function<Listeners()> start_;
  ForkSafeMutex mutex_;
  EventQueue queue_;
  std::uint64_t last_key_ = 0;
  bool has_errand_ = false;  // that has not begun
  bool has_started_ = false;
  bool is_replaying_ = false;
  Listeners targets_;
  std::map<std::pair<const Listener*, std::uint64_t>, Token> tokens_;
};

}  // namespace

void keep_backlog(std::function<bool()> is_ready, std::function<Listeners()> start) {
  waiting_process = getpid();
  hub::listen(std::make_shared<Backlog>(std::move(is_ready), std::move(start)));
}

}  // namespace viewbridge::tools
