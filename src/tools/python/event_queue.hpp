// Events that wait for a tool, however many there are. The oldest go to a temporary file.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>

#include "tools/files/output_file.hpp"
#include "tools/python/kept_event.hpp"

namespace viewbridge::tools {

/// First in, first out. Its owner locks it. In a forked child it starts empty.
class EventQueue {
 public:
  struct Entry {
    KeptEvent kept;
    Token token;
    std::int64_t ticket;
  };

  /// False if the event is lost, because the disk is full. A message says so once.
  bool push(const Event& event, const Token& token, std::int64_t ticket);
  std::optional<Entry> pop();

 private:
  void forget_if_inherited();
  void store_newest();
  void load_oldest();

  // The entries run through these three, from the oldest.
  std::string oldest_;
  std::deque<std::size_t> stored_sizes_;
  std::string newest_;

  std::size_t taken_ = 0;  // of `oldest_`
  std::optional<OutputFile> file_;
  std::size_t file_begin_ = 0;
  std::size_t file_end_ = 0;
  bool is_full_ = false;
  Origin origin_;
};

}  // namespace viewbridge::tools
