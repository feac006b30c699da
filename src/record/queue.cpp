#include "record/queue.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "array/blocking.hpp"

namespace viewbridge::record {
namespace {

constexpr std::size_t backlog_bytes = std::size_t{32} << 20;
constexpr std::size_t batch_bytes = std::size_t{16} << 20;
/// Python's objects for a small call take many times its bytes.
constexpr std::size_t batch_calls = 1024;
constexpr std::chrono::milliseconds flush_interval{250};
/// The writer needs the GIL, which a host may never release. The spool then keeps the calls.
constexpr std::chrono::seconds patience_at_exit{20};

std::atomic<Queue*> only_queue{nullptr};  // never destroyed, since calls may come during exit

}  // namespace

void Queue::open(const std::string& path, std::int64_t owner, bool takes_turns) {
  only_queue = new Queue(path, owner, takes_turns);
  pthread_atfork(nullptr, nullptr, [] {
    if (Queue* const parents = only_queue.exchange(nullptr)) parents->spool_.leave();
  });
  // Python's exit handlers do not run when another thread than the main one exits. This comes
  // after HDF5's own handler, and so runs before it.
  std::atexit([] {
    if (Queue* const queue = find()) queue->close();
  });
}

Queue* Queue::find() { return only_queue; }

Spool::Lease Queue::store(const Entry& entry) {
  Lock lock(mutex_);
  const Spool::Lease lease = spool_.take(entry.text().size(), entry.data_size());
  lock.unlock();
  std::memcpy(lease.slot->bytes() + sizeof(Slot), entry.text().data(), entry.text().size());
  try {
    entry.copy_data(lease.slot->bytes() + lease.slot->data_offset);
  } catch (const std::exception&) {
    lock.lock();
    spool_.give_back(lease);
    throw;
  }
  return lease;
}

std::uint64_t Queue::start(const Entry& entry) {
  const Spool::Lease lease = store(entry);
  const Lock lock(mutex_);
  lease.slot->serial = ++serial_;
  lease.slot->publish(Slot::start);
  under_way_.emplace(serial_, lease);
  return serial_;
}

void Queue::end(std::uint64_t serial, const Entry& entry, bool is_urgent) {
  const Spool::Lease lease = store(entry);
  Lock lock(mutex_);
  const auto started = under_way_.find(serial);
  if (is_closing_ || started == under_way_.end()) return spool_.give_back(lease);
  const Call call{started->second, lease};
  under_way_.erase(started);
  push(call);
  lease.slot->serial = serial;
  lease.slot->publish(Slot::end);

  const bool is_turn = takes_turns_ && (has_work() || Clock::now() >= next_turn_);
  if (is_turn) next_turn_ = Clock::now() + flush_interval;
  const bool is_safe = call.start.outlasts_process() && call.end.outlasts_process();
  const std::int64_t wanted = is_urgent || is_turn || !is_safe ? queued_ : 0;
  wanted_ = std::max(wanted_, wanted);
  if (has_work() && batch_.empty()) changed_.notify_all();
  if (may_go_on(wanted)) return;
  lock.unlock();  // which no thread may hold while it asks for the GIL
  core::run_unlocked([&] {
    Lock waiting(mutex_);
    changed_.wait(waiting, [&] { return may_go_on(wanted); });
  });
}

void Queue::drop(std::uint64_t serial) {
  const Lock lock(mutex_);
  if (const auto started = under_way_.extract(serial)) spool_.give_back(started.mapped());
}

void Queue::push(const Call& call) {
  call.start.slot->order = queued_++;
  backlog_ += call.size();
  waiting_.push_back(call);
}

void Queue::release(const Call& call) {
  backlog_ -= call.size();
  spool_.give_back(call.start);  // first, or a kill in between would leave a call that never ended
  if (call.end.slot != nullptr) spool_.give_back(call.end);
}

bool Queue::has_work() const {
  return is_closing_ || wanted_ > written_ || backlog_ >= batch_bytes ||
         waiting_.size() >= batch_calls;
}

bool Queue::may_go_on(std::int64_t wanted) const {
  const bool is_short = backlog_ <= backlog_bytes && waiting_.size() <= 2 * batch_calls;
  return has_finished_ || ((is_short || queued_ - written_ < 2) && wanted <= written_);
}

void Queue::close() {
  core::run_unlocked([&] {
    Lock lock(mutex_);
    if (!is_closing_) {
      for (const auto& [serial, start] : under_way_) push({start, {}});
      under_way_.clear();
      is_closing_ = true;
      changed_.notify_all();
    }
    for (std::int64_t before = -1; !has_finished_ && written_ != before;) {
      before = written_;
      changed_.wait_for(lock, patience_at_exit, [&] { return has_finished_; });
    }
  });
}

std::vector<Queue::Call> Queue::next_batch(double allowance) {
  Lock lock(mutex_);
  for (const Call& call : batch_) release(call);
  written_ += static_cast<std::int64_t>(batch_.size());
  batch_.clear();
  changed_.notify_all();
  do {
    if (takes_turns_) {
      changed_.wait(lock, [&] { return is_closing_ || wanted_ > written_; });
    } else {
      changed_.wait_for(lock, flush_interval, [&] { return has_work(); });
    }
  } while (waiting_.empty() && !is_closing_);
  double room = std::min(allowance, static_cast<double>(batch_bytes));
  while (!waiting_.empty() && batch_.size() < batch_calls && (room > 0 || batch_.empty())) {
    room -= static_cast<double>(batch_.emplace_back(waiting_.front()).size());
    waiting_.pop_front();
  }
  return batch_;
}

void Queue::finish() {
  const Lock lock(mutex_);
  for (const Call& call : batch_) release(call);
  for (const Call& call : waiting_) release(call);
  batch_.clear();
  waiting_.clear();
  spool_.remove();
  is_closing_ = has_finished_ = true;
  changed_.notify_all();
}

}  // namespace viewbridge::record
