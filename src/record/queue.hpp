// Hands captured calls from the host's threads to the one that writes the file.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "record/entry.hpp"
#include "record/spool.hpp"

namespace viewbridge::record {

class Queue {
 public:
  /// `end` is empty for a call that was under way when the process began to exit.
  struct Call {
    Spool::Lease start;
    Spool::Lease end;

    std::size_t size() const { return start.slot->size + (end.slot ? end.slot->size : 0); }
  };

  /// Makes the process's one queue. With `takes_turns`, the writer works only while a caller waits.
  static void open(const std::string& path, std::int64_t owner, bool takes_turns);
  /// Null until then, and in a forked child.
  static Queue* find();

  // For the host's threads.

  /// Gives the call's serial number, for `end` or `drop`.
  std::uint64_t start(const Entry& entry);
  /// Waits while too much is queued, and for an urgent call until that is in the file.
  void end(std::uint64_t serial, const Entry& entry, bool is_urgent);
  void drop(std::uint64_t serial);
  /// Has the writer finish, and waits for it.
  void close();

  // For the writer.

  /// Notes that the last batch is in the file, and waits for the next, of about `allowance` bytes
  /// at most. It is empty once the queue is closed.
  std::vector<Call> next_batch(double allowance);
  void finish();

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  Queue(const std::string& path, std::int64_t owner, bool takes_turns)
      : spool_(path, owner), takes_turns_(takes_turns) {}

  Spool::Lease store(const Entry& entry);
  void push(const Call& call);
  void release(const Call& call);
  bool has_work() const;
  bool may_go_on(std::int64_t wanted) const;

  std::mutex mutex_;
  std::condition_variable changed_;
  Spool spool_;
  bool takes_turns_;
  Clock::time_point next_turn_;
  std::map<std::uint64_t, Spool::Lease> under_way_;
  std::deque<Call> waiting_;
  std::vector<Call> batch_;
  std::size_t backlog_ = 0;  // in bytes, of both of those
  std::uint64_t serial_ = 0;
  // Counts of calls.
  std::int64_t queued_ = 0;
  std::int64_t written_ = 0;
  std::int64_t wanted_ = 0;
  bool is_closing_ = false;
  bool has_finished_ = false;
};

}  // namespace viewbridge::record
