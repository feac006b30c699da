#include "tools/named_tools.hpp"

#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <utility>
#include <vector>

#include "tools/collectors/collector.hpp"
#include "tools/environment.hpp"
#include "tools/files/report_file.hpp"
#include "tools/hub.hpp"
#include "tools/python/python_host.hpp"

namespace viewbridge::tools {
namespace {

std::vector<std::string> names() {
  std::vector<std::string> found;
  std::istringstream list(variable("VIEWBRIDGE_TOOLS"));
  for (std::string name; std::getline(list, name, ':');) {
    if (!name.empty()) found.push_back(name);
  }
  return found;
}

bool is_script(const std::string& name) {
  return name.size() > 3 && name.compare(name.size() - 3, 3, ".py") == 0;
}

bool is_library(const std::string& name) {
  return !is_script(name) && name.find(".so") != std::string::npos;
}

template <class Action>
void report_failure_of(const std::string& name, const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    print_message("tool " + name + ": " + error.what());
  }
}

/// Ends the collectors when Kokkos finalizes, or else when the process exits.
class Finisher final : public Listener {
 public:
  Finisher() : Listener(set_of(Slot::finalize), false) {}

  void start(const std::string& name) {
    Running tool{name, nullptr, nullptr};
    if (name == "timer" || name == "memory") {
      // Now, so that a folder that cannot be written shows before a long run and not after it.
      tool.report = std::make_unique<TableReport>(name);
      tool.collector = (name == "timer" ? make_timer : make_memory)(tool.report->live());
    } else if (name == "trace") {
      tool.collector = make_trace(create_report_file(name));
    } else if (name == "nvtx") {
      tool.collector = make_nvtx(variable("VIEWBRIDGE_NVTX_LIBRARY"));
    } else {
      throw std::runtime_error("expected timer, memory, trace, nvtx, a .py file or a .so file.");
    }
    hub::listen(tool.collector);
    running_.push_back(std::move(tool));
  }

  bool on(const Event& /*event*/, Token& /*token*/) override {
    finish();
    return true;
  }

  void finish() {
    if (getpid() != process_ || has_finished_.exchange(true)) return;
    for (const Running& tool : running_) {
      report_failure_of(tool.name, [&] {
        hub::remove(*tool.collector);
        tool.collector->finish();
        if (tool.report != nullptr) tool.report->end(tool.collector->tables());
      });
    }
  }

 private:
  struct Running {
    std::string name;
    std::shared_ptr<Collector> collector;
    std::unique_ptr<TableReport> report;
  };

  std::vector<Running> running_;
  pid_t process_ = getpid();
  std::atomic<bool> has_finished_ = false;
};

}  // namespace

void start_named_tools() {
  static std::atomic<bool> has_started = false;
  if (has_started.exchange(true)) return;
  static const auto& finisher = *new std::shared_ptr(std::make_shared<Finisher>());
  std::vector<std::string> scripts;
  for (const std::string& name : names()) {
    if (is_script(name)) {
      scripts.push_back(name);
    } else if (!is_library(name)) {
      report_failure_of(name, [&] { finisher->start(name); });
    }
  }
  hub::listen(finisher);
  std::atexit([] { finisher->finish(); });
  if (!scripts.empty()) start_python_tools(scripts);
}

std::string named_native_tool() {
  for (const std::string& name : names()) {
    if (is_library(name)) return name;
  }
  return {};
}

}  // namespace viewbridge::tools
