// A tool inside viewbridge: a Python one, or a built-in one.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "tools/slots.hpp"

namespace viewbridge::tools {

/// The arguments of one callback, in Kokkos's order, with a space's name in place of its handle.
/// Pointers last until the callback returns.
class Event {
 public:
  template <class... Arguments>
  explicit Event(Slot slot, const Arguments&... arguments) : slot_(slot) {
    [[maybe_unused]] std::uint64_t* word = words_.data();
    ((*word++ = word_of(arguments)), ...);
  }

  Slot slot() const { return slot_; }
  std::uint64_t number(std::size_t position) const { return words_[position]; }

  template <class T>
  T* pointer(std::size_t position) const {
    return reinterpret_cast<T*>(words_[position]);
  }

  const char* text(std::size_t position) const {
    return words_[position] != 0 ? pointer<const char>(position) : "";
  }

  void point(std::size_t position, const void* address) { words_[position] = word_of(address); }

 private:
  template <class T>
  static std::uint64_t word_of(const T& value) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<std::uintptr_t>(value);
    } else if constexpr (std::is_class_v<T>) {
      return reinterpret_cast<std::uintptr_t>(&value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }

  Slot slot_;
  std::array<std::uint64_t, 7> words_;
};

/// What a listener keeps from a begin to its end, or for the life of a section.
struct Token {
  std::uint64_t index;
  std::int64_t time;
};

class Listener {
 public:
  Listener(SlotSet heard, bool fences) : slots(heard), wants_fences(fences) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  /// Called on any thread. A begin, or the creation of a section, fills `token`, and returns false
  /// to hear no more of that one.
  virtual bool on(const Event& event, Token& token) = 0;

  bool hears(Slot slot) const { return has(slots.load(std::memory_order_relaxed), slot); }

  std::atomic<SlotSet> slots;
  /// Whether the device should be idle when a kernel or a region begins and ends.
  std::atomic<bool> wants_fences;
  /// Of the slots that fire once, however many copies of Kokkos there are, those that have.
  std::atomic<SlotSet> fired = 0;
};

}  // namespace viewbridge::tools
