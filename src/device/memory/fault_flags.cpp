#include "device/memory/fault_flags.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <optional>
#include <vector>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/drivers/cuda_library.hpp"
#include "device/memory/allocation.hpp"

namespace viewbridge::core {

/// It is never freed, since queued work or a graph may outlive its model.
struct FaultPage {
  static constexpr std::int64_t size = 1024;  // arrays past that share their flags

  explicit FaultPage(const Place& place)
      : pinned(allocate(describe_shape({VB_INT, sizeof(std::int32_t)}, 1, &size), place,
                        "viewbridge::faults")) {
    std::fill_n(flags, size, 0);
  }

  std::int32_t take(std::size_t number) const {
    std::int32_t* const flag = flags + (number % size);
    return __atomic_load_n(flag, __ATOMIC_RELAXED) != 0
               ? __atomic_exchange_n(flag, 0, __ATOMIC_RELAXED)
               : 0;
  }

  /// Pinned memory is gone in the child of a fork, and after cudaDeviceReset.
  bool is_readable() const {
    return process == getpid() &&
           (vendor_of(pinned.array.space) != Vendor::cuda || cuda::locate(flags));
  }

  Allocation pinned;
  std::int32_t* flags = static_cast<std::int32_t*>(pinned.array.data);
  pid_t process = getpid();
  std::atomic<std::size_t> used = 0;
  FaultFlags::Describe describe;  // under the library's lock
};

namespace {

struct FaultPages {
  std::vector<FaultPage*> all;
  std::list<FaultPage*> released;  // the oldest first
};

FaultPages& fault_pages() {
  static auto& only = *new FaultPages;  // never destroyed, since models may die during exit
  return only;
}

std::optional<std::string> take_fault(const FaultPage& page) {
  if (!page.is_readable()) return std::nullopt;
  for (std::size_t number = 0; number < page.used; ++number) {
    const std::int32_t fault = page.take(number);
    if (fault == 0) continue;
    const auto lock = lock_library();
    return page.describe(number, fault);
  }
  return std::nullopt;
}

void print_faults(const FaultPage& page) {
  while (const auto text = take_fault(page))
    std::fprintf(stderr, "viewbridge: %s\n", text->c_str());
}

std::vector<FaultPage*> all_fault_pages() {
  const auto lock = lock_library();
  return fault_pages().all;
}

/// That of a model that was released long ago, or else a new one.
FaultPage* take_fault_page(const Place& pinned) {
  constexpr std::size_t most_released = 256;
  auto lock = lock_library();
  std::list<FaultPage*>& released = fault_pages().released;
  if (released.size() > most_released) {
    FaultPage* const oldest = released.front();
    released.pop_front();
    lock.unlock();
    print_faults(*oldest);
    if (oldest->pinned.array.space == pinned.space && oldest->is_readable()) return oldest;
  } else {
    lock.unlock();
  }
  auto* const page = new FaultPage(pinned);
  // The GPU's runtime has registered its own end by now, so this runs before that.
  [[maybe_unused]] static const int once = std::atexit([] {
    for (const FaultPage* one : all_fault_pages()) print_faults(*one);
  });
  lock.lock();
  return fault_pages().all.emplace_back(page);
}

void release_fault_page(FaultPage* page) {
  print_faults(*page);
  const auto lock = lock_library();
  fault_pages().released.push_back(page);
}

}  // namespace

FaultFlags::~FaultFlags() {
  for (FaultPage* const page : pages_) {
    if (page != nullptr) cuda::or_report_later([page] { release_fault_page(page); });
  }
}

std::int32_t* FaultFlags::address(const Place& gpu, std::size_t number) {
  if (!belongs_to_device(gpu.space)) return nullptr;
  std::atomic<FaultPage*>& own = pages_.at(static_cast<std::size_t>(vendor_of(gpu.space)));
  if (own == nullptr) {
    const Place pinned{gpu.runtime, pinned_space_for(gpu.space), gpu.device};
    if (!is_available(pinned.space)) return nullptr;
    FaultPage* const made = take_fault_page(pinned);
    auto lock = lock_library();
    made->describe = describe;
    lock.unlock();
    FaultPage* none = nullptr;
    if (!own.compare_exchange_strong(none, made)) release_fault_page(made);
  }
  FaultPage& page = *own;
  number %= FaultPage::size;
  if (number >= page.used) page.used = number + 1;
  return page.flags + number;
}

std::int32_t FaultFlags::take(std::size_t number) {
  for (const FaultPage* const page : pages_) {
    if (const std::int32_t fault = page != nullptr ? page->take(number) : 0) return fault;
  }
  return 0;
}

bool FaultFlags::is_any_set() const {
  return std::any_of(pages_.begin(), pages_.end(), [](const FaultPage* page) {
    const auto is_set = [](const volatile std::int32_t& flag) { return flag != 0; };
    return page != nullptr && std::any_of(page->flags, page->flags + page->used, is_set);
  });
}

void report_faults() {
  for (const FaultPage* page : all_fault_pages()) {
    if (const auto text = take_fault(*page)) throw Refusal(*text);
  }
}

}  // namespace viewbridge::core
