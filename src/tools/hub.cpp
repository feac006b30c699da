#include "tools/hub.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "tools/files/output_file.hpp"
#include "tools/fork_safe_mutex.hpp"

namespace viewbridge::tools::hub {
namespace {

struct Member {
  std::shared_ptr<Listener> listener;
  Token token;
  bool takes_part;
};

struct Section {
  std::string name;
  std::vector<Member> members;
};

struct State {
  ForkSafeMutex mutex;
  std::shared_ptr<const Listeners> listeners = std::make_shared<Listeners>();
  std::map<std::pair<const void*, std::uint32_t>, Section> sections;
  std::uint32_t last_section = 0;
};

State& state() {
  static auto* const kept = new State;  // never destroyed, since events come during exit
  return *kept;
}

std::atomic<std::uint64_t> version = 1;
std::atomic<SlotSet> heard_slots = 0;
std::atomic<SlotSet> fenced_slots = 0;
std::atomic<SlotSet> ends_without_begins = 0;
std::atomic<void (*)()> on_change = nullptr;

template <class Edit>
void change(const Edit& edit) {
  {
    const std::lock_guard lock(state().mutex);
    Listeners next = *state().listeners;
    edit(next);
    SlotSet heard_now = 0;
    SlotSet fenced_now = 0;
    SlotSet unpaired = 0;
    for (const auto& listener : next) {
      heard_now |= listener->slots;
      unpaired |= listener->slots & ends & ~(listener->slots << 1U);
      if (listener->wants_fences) fenced_now |= listener->slots & (kernel_slots | region_slots);
    }
    state().listeners = std::make_shared<Listeners>(std::move(next));
    heard_slots = heard_now;
    fenced_slots = fenced_now;
    ends_without_begins = unpaired;
    ++version;
  }
  if (const auto observer = on_change.load()) observer();
}

/// The listeners as they are now, whatever the callbacks add or remove.
class Delivery {
 public:
  explicit Delivery(ThreadState& thread) : thread_(thread) {
    if (thread.version != version.load(std::memory_order_acquire)) catch_up();
    listeners_ = thread.lists.back().get();
    ++thread.deliveries;
  }
  ~Delivery() { --thread_.deliveries; }
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

  auto begin() const { return listeners_->begin(); }
  auto end() const { return listeners_->end(); }

 private:
  [[gnu::noinline]] void catch_up() {
    if (thread_.deliveries == 0 && thread_.spans.empty()) thread_.lists.clear();
    thread_.version = version;
    thread_.lists.push_back(listeners());
  }

  ThreadState& thread_;
  const Listeners* listeners_;
};

/// For those who never asked for the event that would have given them an index of their own.
void deliver_with_id(const Delivery& delivery, const Event& event, Slot opening) {
  for (const auto& listener : delivery) {
    Token token{event.number(0), 0};
    if (listener->hears(event.slot()) && !listener->hears(opening)) notify(*listener, event, token);
  }
}

/// Tells the listeners that have not heard of a section, which may be older than they are.
void introduce(Section& section) {
  const Event event(Slot::create_profile_section, section.name.c_str());
  std::vector<Member> current;
  for (const auto& listener : Delivery(this_thread())) {
    const auto known =
        std::find_if(section.members.begin(), section.members.end(),
                     [&](const Member& member) { return member.listener == listener; });
    if (known != section.members.end()) {
      current.push_back(*known);
    } else if (listener->hears(event.slot())) {
      Member& member = current.emplace_back(Member{listener, {}, false});
      member.takes_part = notify(*listener, event, member.token);
    }
  }
  section.members = std::move(current);
}

/// Kokkos names the fences that it makes for tools, but not those that we ask it for in version 3.
bool is_caused_by_profiling(const ThreadState& thread, const Event& event) {
  constexpr std::string_view prefix = "Kokkos::Tools::";
  return event.slot() == Slot::begin_fence &&
         (thread.is_fencing_for_tools ||
          std::string_view(event.text(0)).substr(0, prefix.size()) == prefix);
}

}  // namespace

void listen(const std::shared_ptr<Listener>& listener) {
  change([&](Listeners& list) {
    if (std::find(list.begin(), list.end(), listener) == list.end()) list.push_back(listener);
  });
}

void remove(const Listener& listener) {
  const auto is_it = [&](const auto& other) { return other.get() == &listener; };
  change([&](Listeners& list) {
    list.erase(std::remove_if(list.begin(), list.end(), is_it), list.end());
  });
}

std::shared_ptr<const Listeners> listeners() {
  const std::lock_guard lock(state().mutex);
  return state().listeners;
}

void watch(void (*observer)()) { on_change = observer; }

SlotSet heard() { return heard_slots.load(std::memory_order_relaxed); }
SlotSet fenced() { return fenced_slots.load(std::memory_order_relaxed); }

bool notify(Listener& listener, const Event& event, Token& token) {
  try {
    return listener.on(event, token);
  } catch (const std::exception& error) {
    static std::atomic<bool> reported = false;
    if (!reported.exchange(true))
      print_message(std::string("a tool lost an event: ") + error.what());
    return false;
  }
}

void deliver(const Event& event) {
  if (!has(heard(), event.slot())) return;
  for (const auto& listener : Delivery(this_thread())) {
    Token token{};
    if (listener->hears(event.slot())) notify(*listener, event, token);
  }
}

bool is_first_time(Listener& listener, Slot slot) {
  return !has(startup_slots | set_of(Slot::finalize), slot) ||
         !has(listener.fired.fetch_or(set_of(slot)), slot);
}

void deliver_once(const Event& event) {
  const Slot slot = event.slot();
  for (const auto& listener : Delivery(this_thread())) {
    listener->fired &= slot == Slot::finalize ? ~startup_slots : ~set_of(Slot::finalize);
    Token token{};
    if (listener->hears(slot) && is_first_time(*listener, slot)) notify(*listener, event, token);
  }
}

void begin(ThreadState& thread, const Event& event, std::uint64_t id) {
  // A kernel that throws never ends.
  constexpr std::size_t most_open = 1024;
  if (thread.spans.size() > most_open && thread.deliveries == 0) thread.spans.clear();

  const Slot closing = end_of(event.slot());
  if (is_caused_by_profiling(thread, event)) {
    if (has(heard(), closing)) thread.spans.push_back({closing, true, id, nullptr, {}});
    return;
  }
  bool is_first = true;
  for (const auto& listener : Delivery(thread)) {
    Token token{};
    if (listener->hears(event.slot()) && notify(*listener, event, token) &&
        listener->hears(closing)) {
      OpenSpan& span = thread.spans.emplace_back();  // in place, which is much faster than a copy
      span.end = closing;
      span.is_first = std::exchange(is_first, false);
      span.id = id;
      span.listener = listener.get();
      span.token.index = token.index;
      span.token.time = token.time;
    }
  }
}

void end(ThreadState& thread, Slot slot, std::uint64_t id) {
  const Delivery delivery(thread);
  const Event event(slot, id);
  std::vector<OpenSpan>& spans = thread.spans;
  const auto found = std::find_if(spans.rbegin(), spans.rend(), [&](const OpenSpan& span) {
    return span.end == slot && span.id == id;
  });
  if (found != spans.rend()) {
    spans.erase(found.base(), spans.end());
    for (bool is_done = false; !is_done && !spans.empty();) {
      OpenSpan span = spans.back();
      spans.pop_back();
      if (span.listener == nullptr) return;
      notify(*span.listener, event, span.token);
      is_done = span.is_first;
    }
  }
  if (has(ends_without_begins.load(std::memory_order_relaxed), slot)) {
    deliver_with_id(delivery, event, begin_of(slot));
  }
}

std::uint32_t create_section(const void* origin, const char* name,
                             std::optional<std::uint32_t> id) {
  Section section{name, {}};
  introduce(section);
  const std::lock_guard lock(state().mutex);
  if (!id) {
    // A script with one tool gets that tool's index, as it would from Kokkos.
    id = section.members.empty() ? ++state().last_section
                                 : static_cast<std::uint32_t>(section.members.front().token.index);
    while (state().sections.count({origin, *id}) != 0) id = ++state().last_section;
  }
  state().sections[{origin, *id}] = std::move(section);
  return *id;
}

void use_section(const void* origin, Slot slot, std::uint32_t id) {
  std::optional<Section> section;
  std::unique_lock lock(state().mutex);
  if (const auto found = state().sections.find({origin, id}); found != state().sections.end()) {
    section = found->second;
    if (slot == Slot::destroy_profile_section) state().sections.erase(found);
  }
  lock.unlock();
  if (section && slot == Slot::start_profile_section) {
    introduce(*section);
    lock.lock();
    state().sections[{origin, id}] = *section;
    lock.unlock();
  }
  const Event event(slot, id);
  if (!section) section.emplace();
  for (Member& member : section->members) {
    if (member.takes_part && member.listener->hears(slot))
      notify(*member.listener, event, member.token);
  }
  deliver_with_id(Delivery(this_thread()), event, Slot::create_profile_section);
}

}  // namespace viewbridge::tools::hub
