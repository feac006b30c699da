// Counts and times kernels, fences, sections and nested regions.
#include <array>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "tools/collectors/collector.hpp"
#include "tools/collectors/json.hpp"
#include "tools/fork_safe_mutex.hpp"
#include "tools/name_hash.hpp"
#include "tools/thread_state.hpp"

namespace viewbridge::tools {
namespace {

constexpr std::size_t most_levels = 100;
constexpr unsigned recent_bits = 10;
constexpr std::int64_t not_open = -1;
constexpr auto relaxed = std::memory_order_relaxed;

/// One thread at a time writes it, and any may read it.
struct Node {
  Node(Node* outer, Slot opening, std::string_view label)
      : parent(outer), kind(opening), name(label) {}

  void count(std::int64_t start) {
    const std::int64_t now = nanoseconds_now();
    calls.store(calls.load(relaxed) + 1, relaxed);
    nanoseconds.store(nanoseconds.load(relaxed) + now - start, relaxed);
    publish(now);
  }

  std::int64_t open() {
    const std::int64_t now = nanoseconds_now();
    opened.store(now, relaxed);
    publish(now);
    return now;
  }

  void close() {
    const std::int64_t start = opened.exchange(not_open, relaxed);
    if (start != not_open) count(start);
  }

  void publish(std::int64_t now) const {
    live.set(now, calls.load(relaxed), nanoseconds.load(relaxed), opened.load(relaxed));
  }

  LiveRow live;
  Node* parent;
  Slot kind;
  std::string name;
  std::atomic<std::int64_t> calls = 0;
  std::atomic<std::int64_t> nanoseconds = 0;
  std::atomic<std::int64_t> opened = not_open;
};

using Key = std::tuple<Node*, Slot, std::string_view>;

struct Hash {
  std::size_t operator()(const Key& key) const {
    const auto& [parent, kind, name] = key;
    return std::hash<std::string_view>()(name) + reinterpret_cast<std::uintptr_t>(parent) +
           position_of(kind);
  }
};

/// The nodes of one thread, which finds them without a lock.
struct Tree {
  std::deque<Node> nodes;
  std::unordered_map<Key, Node*, Hash> index;
  std::array<Node*, 1U << recent_bits> recent{};
  std::vector<Node*> regions;
  std::uint64_t uncounted_levels = 0;

  Node* innermost() const { return regions.empty() ? nullptr : regions.back(); }
};

class Timer final : public Collector {
 public:
  explicit Timer(std::shared_ptr<LiveTables> live)
      : Collector(begins | ends | region_slots | section_slots, true), live_(std::move(live)) {}

  bool on(const Event& event, Token& token) override {
    const Slot slot = event.slot();
    if (has(ends, slot)) {
      reinterpret_cast<Node*>(token.index)->count(token.time);
    } else if (has(begins, slot)) {
      Tree& tree = own_tree();
      token.index = reinterpret_cast<std::uintptr_t>(&find(tree, slot, event.text(0)));
      token.time = nanoseconds_now();
    } else {
      on_annotation(event, token);
    }
    return true;
  }

  void finish() override { finished_at_ = nanoseconds_now(); }

  std::string tables() const override {
    struct Sum {
      std::int64_t calls = 0;
      std::int64_t nanoseconds = 0;
    };
    const std::int64_t now = finished_at_ != not_open ? finished_at_.load() : nanoseconds_now();
    std::map<std::tuple<std::string, std::string, std::string>, Sum> sums;
    const auto add = [&](const Tree& tree) {
      for (const Node& node : tree.nodes) {
        Sum& sum = sums[{regions_around(node), kind_of(node.kind), json::quote(node.name)}];
        const std::int64_t opened = node.opened;
        sum.calls += node.calls + (opened != not_open ? 1 : 0);
        sum.nanoseconds += node.nanoseconds + (opened != not_open ? now - opened : 0);
      }
    };
    const std::lock_guard lock(mutex_);
    for (const auto& [thread, tree] : trees_) add(tree);
    add(sections_);

    std::vector<std::string> rows;
    for (const auto& [key, sum] : sums) {
      if (sum.calls == 0) continue;
      const auto& [regions, kind, name] = key;
      rows.push_back(json::object({{"regions", regions},
                                   {"kind", json::quote(kind)},
                                   {"name", name},
                                   {"calls", std::to_string(sum.calls)},
                                   {"seconds", json::decimal(sum.nanoseconds, 9)}}));
    }
    return json::object({{"times", json::list(rows)}});
  }

 private:
  static std::string regions_around(const Node& node) {
    std::vector<std::string> names;
    for (const Node* outer = node.parent; outer != nullptr; outer = outer->parent) {
      names.insert(names.begin(), json::quote(outer->name));
    }
    return json::list(names, ",");
  }

  Tree& own_tree() {
    static thread_local std::pair<std::uint64_t, Tree*> last{0, nullptr};
    if (last.first != serial_ || last.second == nullptr) {
      const std::lock_guard lock(mutex_);
      last = {serial_, &trees_[this_thread().number]};
    }
    return *last.second;
  }

  Node& find(Tree& tree, Slot kind, std::string_view name) {
    Node* parent = tree.innermost();
    Node*& node =
        tree.recent[quick_hash<recent_bits>(name, reinterpret_cast<std::uintptr_t>(parent))];
    if (node == nullptr || node->parent != parent || node->kind != kind || node->name != name) {
      node = &find_or_insert(tree, kind, name);
    }
    return *node;
  }

  [[gnu::noinline]] Node& find_or_insert(Tree& tree, Slot kind, std::string_view name) {
    const auto found = tree.index.find({tree.innermost(), kind, name});
    if (found != tree.index.end()) return *found->second;
    if (tree.nodes.size() >= most_names && name != other_names) {
      return find_or_insert(tree, kind, other_names);
    }
    const std::lock_guard lock(mutex_);
    Node& node = tree.nodes.emplace_back(tree.innermost(), kind, name);
    tree.index.emplace(Key(node.parent, kind, node.name), &node);
    if (live_ != nullptr) {
      node.live = live_->add("times", json::object({{"regions", regions_around(node)},
                                                    {"kind", json::quote(kind_of(kind))},
                                                    {"name", json::quote(name)}}));
    }
    return node;
  }

  void push(Tree& tree, std::string_view name) {
    const bool is_in_other = tree.innermost() != nullptr && tree.innermost()->name == other_names;
    if (tree.uncounted_levels > 0 || tree.regions.size() >= most_levels || is_in_other) {
      ++tree.uncounted_levels;
      return;
    }
    tree.regions.push_back(&find(tree, Slot::push_region, name));
    tree.regions.back()->open();
  }

  static void pop(Tree& tree) {
    if (tree.uncounted_levels > 0) {
      --tree.uncounted_levels;
    } else if (!tree.regions.empty()) {
      tree.regions.back()->close();
      tree.regions.pop_back();
    }
  }

  [[gnu::noinline]] void on_annotation(const Event& event, Token& token) {
    if (event.slot() == Slot::push_region) {
      push(own_tree(), event.text(0));
    } else if (event.slot() == Slot::pop_region) {
      pop(own_tree());
    } else {
      on_section(event, token);
    }
  }

  /// Sections of one name may overlap, so each has its own start.
  void on_section(const Event& event, Token& token) {
    const std::lock_guard lock(mutex_);
    if (event.slot() == Slot::create_profile_section) {
      token.index = ++last_section_;
      open_sections_[token.index] = {&find(sections_, event.slot(), event.text(0)), not_open};
      return;
    }
    const auto found = open_sections_.find(token.index);
    if (found == open_sections_.end()) return;
    auto& [node, start] = found->second;
    if (event.slot() == Slot::start_profile_section) {
      if (start == not_open) start = node->open();
      return;
    }
    if (start != not_open) {
      node->opened = std::exchange(start, not_open);
      node->close();
    }
    if (event.slot() == Slot::destroy_profile_section) open_sections_.erase(found);
  }

  static inline std::atomic<std::uint64_t> last_serial = 0;

  std::shared_ptr<LiveTables> live_;
  std::uint64_t serial_ = ++last_serial;
  std::atomic<std::int64_t> finished_at_ = not_open;
  mutable ForkSafeMutex mutex_;
  std::map<std::uint32_t, Tree> trees_;
  Tree sections_;
  std::map<std::uint64_t, std::pair<Node*, std::int64_t>> open_sections_;
  std::uint64_t last_section_ = 0;
};

}  // namespace

std::shared_ptr<Collector> make_timer(std::shared_ptr<LiveTables> live) {
  return std::make_shared<Timer>(std::move(live));
}

}  // namespace viewbridge::tools
