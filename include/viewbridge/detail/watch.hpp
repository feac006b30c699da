// The part of the host's state that is too slow to save around every call.
#pragma once

#include <sys/types.h>
#include <viewbridge/detail/floating_point.h>

#include <algorithm>
#include <chrono>
#include <vector>
#include <viewbridge/detail/affinity.hpp>
#include <viewbridge/detail/loader.hpp>
#include <viewbridge/detail/openmp.hpp>
#include <viewbridge/detail/team_loan.hpp>

namespace viewbridge::detail {

/// Saves the calling thread's CPUs, and OpenMP's settings other than the number of threads.
class Watch {
 public:
  Watch(int scope_depth, Watch* outer_watch) : depth(scope_depth), outer(outer_watch) {
    if (openmp_ != nullptr) settings_ = read_settings();
  }

  void add_thread(pid_t thread) { others_.emplace_back(thread); }

  void restore(const vb_detail_float_state& host) {
    // The oldest record of a thread comes last.
    for (auto other = others_.rbegin(); other != others_.rend(); ++other) other->restore();
    own_.restore();
    if (openmp_ != nullptr) {
      restore_settings();
    } else {
      OpenMp::ignore_loads_since(loads_);
    }
    team.end(host);
  }

  const int depth;  // of the scope that it belongs to
  Watch* const outer;
  TeamLoan team;

 private:
  struct Settings {
    int is_dynamic;
    int active_levels;
    unsigned schedule;
    int chunk;
  };

  Settings read_settings() const {
    Settings now{openmp_->get_dynamic(), openmp_->get_max_active_levels(), 0, 0};
    openmp_->get_schedule(&now.schedule, &now.chunk);
    return now;
  }

  /// Only what has changed, since some runtimes share a setting among all threads.
  void restore_settings() const {
    const Settings now = read_settings();
    if (now.is_dynamic != settings_.is_dynamic) openmp_->set_dynamic(settings_.is_dynamic);
    if (now.active_levels != settings_.active_levels) {
      openmp_->set_max_active_levels(settings_.active_levels);
    }
    if (now.schedule != settings_.schedule || now.chunk != settings_.chunk) {
      openmp_->set_schedule(settings_.schedule, settings_.chunk);
    }
  }

  const OpenMp* openmp_ = OpenMp::known();
  unsigned long long loads_ = openmp_ == nullptr ? count_library_loads() : 0;
  Settings settings_{};
  Affinity own_{0};
  std::vector<Affinity> others_;
};

/// Watches every scope of a thread while that takes a negligible part of its time, as it does in a
/// thread's first calls, after an import, and in any host but a tight loop of tiny calls.
class WatchBudget {
 public:
  bool is_due() { return --pause_ < 0; }

  void spend() {
    using namespace std::chrono_literals;
    constexpr auto price = 250us;  // a watch takes about a microsecond
    constexpr int longest_burst = 64;
    constexpr int pause_when_spent = 4096;
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    spent_until_ = std::max(spent_until_, now - longest_burst * price) + price;
    spent_until_ = std::min(spent_until_, now);
    pause_ = spent_until_ < now ? 0 : pause_when_spent;
  }

 private:
  std::chrono::steady_clock::duration spent_until_{};
  int pause_ = 0;
};

}  // namespace viewbridge::detail
