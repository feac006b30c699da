// Streams a timeline in the JSON format that Perfetto reads, one event to a line.
#include <algorithm>
#include <mutex>
#include <vector>

#include "tools/collectors/collector.hpp"
#include "tools/collectors/json.hpp"
#include "tools/collectors/ledger.hpp"
#include "tools/environment.hpp"
#include "tools/files/report_file.hpp"
#include "tools/files/trace_file.hpp"
#include "tools/fork_safe_mutex.hpp"
#include "tools/thread_state.hpp"

namespace viewbridge::tools {
namespace {

constexpr SlotSet heard =
    begins | ends | region_slots | section_slots | allocation_slots |
    set_of(Slot::begin_deep_copy, Slot::end_deep_copy, Slot::profile_event, Slot::declare_metadata);

std::string member(const char* key, const std::string& value) {
  return std::string(",\"") + key + "\":" + value;
}

std::string named(std::string_view name, const char* category) {
  return member("name", json::quote(name)) + member("cat", json::quote(category));
}

class Trace final : public Collector {
 public:
  explicit Trace(std::unique_ptr<OutputFile> file)
      : Collector(heard, true), file_(std::move(file), describe_process()) {}

  bool on(const Event& event, Token& token) override {
    const std::lock_guard lock(mutex_);
    if (!file_.is_open()) return false;
    record(this_thread().number, event, token);
    return true;
  }

  void finish() override {
    const std::lock_guard lock(mutex_);
    for (const auto& [thread, open] : open_) close_down_to(thread, 0);
    for (auto& [id, section] : sections_) run_section(0, id, section, false);
    file_.close();
  }

 private:
  struct Section {
    std::string name;
    bool is_running;
  };

  std::string describe_process() const {
    const std::string name = json::quote("rank " + std::to_string(mpi_rank()));
    return json::object({{"ph", R"("M")"},
                         {"pid", process_},
                         {"name", R"("process_name")"},
                         {"args", R"({"name":)" + name + "," + describe_run() + "}"}});
  }

  void record(std::uint32_t thread, const Event& event, Token& token) {
    const Slot slot = event.slot();
    if (has(begins | set_of(Slot::push_region), slot)) {
      token.index = open(thread, slot, named(event.text(0), kind_of(slot)));
    } else if (has(ends, slot)) {
      close_down_to(thread, token.index);
    } else if (slot == Slot::begin_deep_copy) {
      const std::string details = json::object({{"source", json::quote(event.text(3))},
                                                {"destination", json::quote(event.text(0))},
                                                {"bytes", std::to_string(event.number(6))}});
      const std::string name = std::string(event.text(1)) + " <- " + event.text(4);
      open(thread, slot, named(name, kind_of(slot)) + member("args", details));
    } else if (slot == Slot::pop_region || slot == Slot::end_deep_copy) {
      const std::vector<Slot>& kinds = open_[thread];
      const auto found = std::find(kinds.rbegin(), kinds.rend(), begin_of(slot));
      if (found != kinds.rend()) close_down_to(thread, kinds.rend() - found - 1);
    } else if (has(allocation_slots, slot)) {
      ledger_.enter(event);
      const std::string bytes = std::to_string(ledger_.spaces[event.text(0)].live_bytes);
      write('C', thread,
            named(event.text(0), "memory") + member("args", json::object({{"bytes", bytes}})));
    } else if (slot == Slot::profile_event) {
      write('i', thread, named(event.text(0), "event"));
    } else if (slot == Slot::declare_metadata) {
      const std::string value = json::object({{"value", json::quote(event.text(1))}});
      write('i', thread, named(event.text(0), "metadata") + member("args", value));
    } else {
      record_section(thread, event, token);
    }
  }

  void record_section(std::uint32_t thread, const Event& event, Token& token) {
    if (event.slot() == Slot::create_profile_section) {
      token.index = ++last_section_;
      sections_[token.index] = {event.text(0), false};
    } else if (const auto found = sections_.find(token.index); found != sections_.end()) {
      run_section(thread, token.index, found->second, event.slot() == Slot::start_profile_section);
      if (event.slot() == Slot::destroy_profile_section) sections_.erase(found);
    }
  }

  /// Sections need not nest, so each has a track of its own.
  void run_section(std::uint32_t thread, std::uint64_t id, Section& section, bool runs) {
    if (std::exchange(section.is_running, runs) == runs) return;
    const std::string local = json::object({{"local", json::quote(std::to_string(id))}});
    write(runs ? 'b' : 'e', thread, named(section.name, "section") + member("id2", local));
  }

  /// Gives the depth outside the new slice.
  std::size_t open(std::uint32_t thread, Slot kind, const std::string& members) {
    write('B', thread, members);
    open_[thread].push_back(kind);
    return open_[thread].size() - 1;
  }

  /// Also closes what never ended inside, such as a kernel that threw.
  void close_down_to(std::uint32_t thread, std::size_t depth) {
    for (std::vector<Slot>& kinds = open_[thread]; kinds.size() > depth; kinds.pop_back()) {
      write('E', thread, "");
    }
  }

  void write(char phase, std::uint32_t thread, const std::string& members) {
    buffer_.assign("{\"ph\":\"").append(1, phase).append("\",\"pid\":").append(process_);
    buffer_.append(",\"tid\":").append(std::to_string(thread + 1));
    buffer_.append(",\"ts\":").append(json::decimal(nanoseconds_now() + offset_, 3));
    file_.add(buffer_.append(members).append("}"));
  }

  ForkSafeMutex mutex_;
  std::string buffer_;
  std::string process_ = std::to_string(mpi_rank() + 1);  // Perfetto keeps 0 for the idle task
  TraceFile file_;
  std::int64_t offset_ = wall_clock_offset();
  std::map<std::uint32_t, std::vector<Slot>> open_;
  Ledger ledger_;
  std::map<std::uint64_t, Section> sections_;
  std::uint64_t last_section_ = 0;
};

}  // namespace

std::shared_ptr<Collector> make_trace(std::unique_ptr<OutputFile> file) {
  return std::make_shared<Trace>(std::move(file));
}

}  // namespace viewbridge::tools
