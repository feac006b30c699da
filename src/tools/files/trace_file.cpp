#include "tools/files/trace_file.hpp"

#include <atomic>
#include <cstring>
#include <string>
#include <system_error>
#include <utility>

namespace viewbridge::tools {
namespace {

constexpr std::size_t blank_bytes = 1 << 17;  // `report` looks this far back for the last event
constexpr std::string_view between = ",\n";
constexpr std::string_view ending = "\n]\n";

}  // namespace

TraceFile::TraceFile(std::unique_ptr<OutputFile> file, std::string_view first_event)
    : file_(std::move(file)) {
  write("[\n", first_event);
}

void TraceFile::add(std::string_view event) {
  if (!is_open()) return;
  const std::size_t size = between.size() + event.size();
  if (maps_ && end_ + size >= blanks_end_) make_room(size);
  if (!maps_) return write(between, event);

  char* const place = blanks_.get() + (end_ - blanks_begin_);
  // A kill takes effect at a page fault, so have those before any of the event is stored.
  volatile char* const probe = place;
  probe[0] = ' ';
  probe[size - 1] = ' ';
  std::atomic_signal_fence(std::memory_order_seq_cst);
  std::memcpy(place, between.data(), between.size());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  std::memcpy(place + between.size(), event.data(), event.size());
  end_ += size;
}

void TraceFile::close() {
  if (file_ == nullptr) return;
  const std::unique_ptr<OutputFile> file = std::move(file_);
  blanks_.reset();
  if (end_ == 0) return file->cut(0);
  file->cut(end_ + ending.size());
  try {
    file->write(end_, ending);
  } catch (const std::system_error&) {
    return;  // the trace format allows a list without its closing bracket
  }
}

void TraceFile::make_room(std::size_t size) {
  try {
    file_->write(end_, std::string(size + blank_bytes, ' ').append(ending));
    blanks_ = file_->map(end_, size + blank_bytes);
    blanks_begin_ = end_;
    blanks_end_ = end_ + size + blank_bytes;
  } catch (const std::system_error&) {
    maps_ = false;
    blanks_.reset();
    file_->cut(end_);
  }
}

void TraceFile::write(std::string_view separator, std::string_view event) {
  try {
    file_->write(end_, std::string(separator).append(event).append(is_regular_ ? ending : ""));
    end_ += separator.size() + event.size();
  } catch (const std::system_error& error) {
    print_message(std::string("tool trace: ") + error.what() +
                  ". The trace ends here, and the program goes on.");
    close();
  }
}

}  // namespace viewbridge::tools
