#include "tools/python/event_queue.hpp"

#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <utility>

#include "tools/clock.hpp"

namespace viewbridge::tools {
namespace {

constexpr std::size_t bytes_in_memory = std::size_t{4} << 20;

}  // namespace

bool EventQueue::push(const Event& event, const Token& token, std::int64_t ticket) {
  forget_if_inherited();
  if (newest_.size() >= bytes_in_memory) {
    if (is_full_) return false;
    try {
      store_newest();
    } catch (const std::system_error& error) {
      is_full_ = true;
      print_message(std::string("the Python tools miss events until they have heard those that "
                                "wait for them: ") +
                    error.what() + ". Set TMPDIR to a folder with room, or use a built-in tool.");
      return false;
    }
  }
  append_bytes(newest_, token);
  append_bytes(newest_, ticket);
  KeptEvent(event).append_to(newest_);
  return true;
}

std::optional<EventQueue::Entry> EventQueue::pop() {
  forget_if_inherited();
  if (taken_ == oldest_.size()) load_oldest();
  if (oldest_.empty()) return std::nullopt;
  std::string_view rest = std::string_view(oldest_).substr(taken_);
  const auto token = take_bytes(rest, Token{});
  const auto ticket = take_bytes(rest, std::int64_t{});
  Entry entry{KeptEvent::take_from(rest), token, ticket};
  taken_ = oldest_.size() - rest.size();
  return entry;
}

void EventQueue::forget_if_inherited() {
  if (!origin_.is_inherited()) return;
  origin_ = Origin();
  stored_sizes_.clear();
  newest_.clear();
  load_oldest();
}

void EventQueue::store_newest() {
  if (!file_) {
    const std::string name =
        "viewbridge-events-" + std::to_string(getpid()) + "-" + std::to_string(nanoseconds_now());
    file_.emplace(std::filesystem::temp_directory_path() / name);
    unlink(file_->path().c_str());
  }
  file_->write(file_end_, newest_);
  file_end_ += newest_.size();
  stored_sizes_.push_back(newest_.size());
  newest_.clear();
}

void EventQueue::load_oldest() {
  if (file_ && !stored_sizes_.empty()) {
    const std::size_t size = stored_sizes_.front();
    oldest_.assign(file_->map(file_begin_, size).get(), size);
    stored_sizes_.pop_front();
    file_begin_ += size;
  } else {
    oldest_ = std::exchange(newest_, {});
    file_.reset();
    file_begin_ = file_end_ = 0;
    is_full_ = false;
  }
  taken_ = 0;
}

}  // namespace viewbridge::tools
