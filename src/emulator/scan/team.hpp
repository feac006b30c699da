// The host's threads, so that a guard keeps pace with a model that uses them all.
#pragma once

#include <viewbridge/abi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace viewbridge::emulator {

class Team {
 public:
  Team() = default;
  explicit Team(const vb_call& call) : runtime_(call.runtime) {
    if (runtime_ == nullptr) return;
    size_ = runtime_->host_threads();
    if (call.instance != nullptr && call.instance->device == VB_ANY)
      size_ = std::clamp(call.instance->threads, 1, size_);
  }

  /// Calls `work(first, end)` for shares of `count` items, which make `bytes` in all. It must not
  /// throw.
  template <class Work>
  void share(std::int64_t count, std::size_t bytes, const Work& work) const {
    constexpr std::size_t worth_a_thread = 1 << 17;
    const std::int64_t tasks =
        std::min({std::int64_t{size_}, count, static_cast<std::int64_t>(bytes / worth_a_thread)});
    if (tasks <= 1 || runtime_ == nullptr) return work(0, count);
    auto task = [&](int index) { work(count * index / tasks, count * (index + 1) / tasks); };
    runtime_->run_tasks(
        nullptr, static_cast<int>(tasks),
        [](void* context, int index) { (*static_cast<decltype(task)*>(context))(index); }, &task);
  }

 private:
  const vb_runtime* runtime_ = nullptr;
  int size_ = 1;
};

}  // namespace viewbridge::emulator
