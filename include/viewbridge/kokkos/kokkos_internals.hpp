// Every use of Kokkos's private interface: reference counts, and a raw copy.
#pragma once

#include <pthread.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <mutex>
#include <string>
#include <typeinfo>
#include <utility>
#include <viewbridge/core/keeper.hpp>
#include <viewbridge/core/library.hpp>
#include <viewbridge/kokkos/kokkos_end.hpp>
#include <viewbridge/kokkos/view_traits.hpp>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

using Record = Kokkos::Impl::SharedAllocationRecord<void, void>;
using Tracker = Kokkos::Impl::SharedAllocationTracker;

/// A Kokkos with only the Serial back end may count references without atomics.
#if defined(KOKKOS_ENABLE_SERIAL_ATOMICS) || defined(KOKKOS_ENABLE_ATOMICS_BYPASS)
inline constexpr bool needs_count_lock = true;
#else
inline constexpr bool needs_count_lock = false;
#endif

inline constexpr std::size_t aligned_trait_bytes = Kokkos::Impl::MEMORY_ALIGNMENT;

/// Null for a View that is not counted: an unmanaged one, or a copy made inside a kernel.
template <class View>
Record* record_of(const View& view) {
  if constexpr (is_dyn_rank_view<View>) {
    return record_of(view.ConstDownCast());
  } else {
    return view.impl_track().template get_record<void>();
  }
}

/// If both are the same part of two allocations of one size, copies the whole of the second.
template <class To, class From, class... Instance>
bool copy_around_subview(const To& to, const From& from, const Instance&... instance) {
  const Record* destination = record_of(to);
  const Record* source = record_of(from);
  if (destination == nullptr || source == nullptr || destination->size() != source->size() ||
      to.size() * sizeof(typename To::value_type) == destination->size()) {
    return false;
  }
  auto* const start = static_cast<char*>(destination->data());
  auto* const origin = static_cast<char*>(source->data());
  if (reinterpret_cast<const char*>(to.data()) - start !=
      reinterpret_cast<const char*>(from.data()) - origin)
    return false;
  Kokkos::deep_copy(instance...,
                    Kokkos::View<char*, typename To::memory_space>(start, source->size()),
                    Kokkos::View<char*, typename From::memory_space>(origin, source->size()));
  return true;
}

inline Tracker track(Record* record) {
  Tracker tracker;
  if (record != nullptr) tracker.assign_allocated_record_to_uninitialized(record);
  return tracker;
}

inline void retain_record(void* record) { Record::increment(static_cast<Record*>(record)); }

/// Kokkos aborts when memory is freed after finalize. Left unfreed, it stays readable.
VIEWBRIDGE_LOCAL inline void release_record(void* allocation) {
  auto* const record = static_cast<Record*>(allocation);
  if (!Kokkos::is_initialized()) return;
  if (record->use_count() > 1) {
    Record::decrement(record);
    return;
  }
  const KokkosGate gate;
  if (gate.admits() && Kokkos::is_initialized()) Record::decrement(record);
}

inline std::string label_of_record(void* record) {
  return static_cast<Record*>(record)->get_label();
}

/// A Kokkos allocation whose memory something else owns, such as a Python array.
class VIEWBRIDGE_LOCAL ForeignRecord final : public Record {
 public:
  /// Nothing counts it yet.
  static Record* create(Kept owner, std::string label) {
    return new ForeignRecord(std::move(owner), std::move(label));
  }

  static bool is_one(const Record& record) { return record.head() == &shared().header; }

  /// Whether Kokkos is finalizing, and has run our hook.
  static bool has_ended() {
    const std::lock_guard<std::mutex> lock(shared().mutex);
    return shared().phase == Phase::ended;
  }

  /// As early as possible: a hook that is pushed from another makes Kokkos run that one twice.
  static void watch_kokkos() {
    const std::lock_guard<std::mutex> lock(shared().mutex);
    // Only these versions can start again.
    if (KOKKOS_VERSION < 30700 && shared().phase == Phase::ended) shared().phase = Phase::unwatched;
    if (shared().phase != Phase::unwatched) return;
    shared().phase = Phase::watched;
    KokkosEnd::watch();
    Kokkos::push_finalize_hook(&leak_all);
  }

  std::string get_label() const override { return label_; }

 private:
  struct Root final : Record {};

  enum class Phase { unwatched, watched, ended };

  struct Shared {
    Shared() {
      const auto unlock = [] { shared().mutex.unlock(); };
      pthread_atfork([] { shared().mutex.lock(); }, unlock, unlock);
    }

    std::mutex mutex;
    ForeignRecord* newest = nullptr;
    Phase phase = Phase::unwatched;
    Root root;                                      // Kokkos's debug builds keep a list here
    Kokkos::Impl::SharedAllocationHeader header{};  // never read, but it may not be null
  };

  static Shared& shared() {
    static auto* const state = new Shared;  // never destroyed, since a View may be a static
    return *state;
  }

  ForeignRecord(Kept owner, std::string label)
      : Record(
#ifdef KOKKOS_ENABLE_DEBUG
            &shared().root,
#endif
            &shared().header, sizeof(Kokkos::Impl::SharedAllocationHeader), &destroy
#if KOKKOS_VERSION >= 30600
            ,
            label
#endif
            ),
        owner_(std::move(owner)),
        label_(std::move(label)) {
    if (KOKKOS_VERSION < 30700) watch_kokkos();
    const std::lock_guard<std::mutex> lock(shared().mutex);
    if (shared().phase == Phase::ended) increment(this);  // made in a later finalize hook
    older_ = std::exchange(shared().newest, this);
    if (older_ != nullptr) older_->newer_ = this;
  }

  static void destroy(Record* record) {
    auto* self = static_cast<ForeignRecord*>(record);
    {
      const std::lock_guard<std::mutex> lock(shared().mutex);
      (self->newer_ != nullptr ? self->newer_->older_ : shared().newest) = self->older_;
      if (self->older_ != nullptr) self->older_->newer_ = self->newer_;
    }
    delete self;  // may take the GIL, so it must not hold the mutex
  }

  /// Kokkos aborts when a count reaches zero after finalize, so make sure that none does.
  static void leak_all() {
    const vb_library* const library = known_library;
    if (library != nullptr && !KokkosEnd::is_lost()) library->before_finalize();
    KokkosGate::close();
    const std::lock_guard<std::mutex> lock(shared().mutex);
    shared().phase = Phase::ended;
    for (auto* record = shared().newest; record != nullptr; record = record->older_) {
      increment(record);
    }
  }

  Kept owner_;
  std::string label_;
  ForeignRecord* older_ = nullptr;
  ForeignRecord* newer_ = nullptr;
};

/// With its header, so that an empty View counts too.
VIEWBRIDGE_LOCAL inline std::size_t bytes_freed_by_release(void* allocation) {
  const Record& record = *static_cast<Record*>(allocation);
  if (record.use_count() > 1) return 0;
  // Unlike `is_one`, the type also tells those of another library that shares this Kokkos.
  if (typeid(record) == typeid(ForeignRecord)) return 0;
  if (ForeignRecord::has_ended()) return 0;  // nothing would come back for it
  return record.size() + sizeof(Kokkos::Impl::SharedAllocationHeader);
}

/// Gives a count of `record` to a View that was built from a pointer. A constructor that takes a
/// tracker would do, but it changes the atomic count twice more.
template <class View>
void count_in(View& plain, Record* record) {
  const_cast<Tracker&>(plain.impl_track()).assign_allocated_record_to_uninitialized(record);
}

/// `Kokkos::deep_copy` would do, but it compiles dozens of kernels into every file. Each GPU back
/// end infers the direction from the addresses, so either may be the host's.
template <class ExecutionSpace>
void copy_raw_bytes(const ExecutionSpace& space, void* to, const void* from, std::size_t bytes) {
  using Memory = typename ExecutionSpace::memory_space;
  Kokkos::Impl::DeepCopy<Memory, Memory, ExecutionSpace>(space, to, from, bytes);
  space.fence();
}

}  // namespace viewbridge::detail
