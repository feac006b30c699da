#include "tools/files/live_tables.hpp"

#include <unistd.h>

#include <algorithm>
#include <new>
#include <system_error>
#include <utility>

#include "tools/clock.hpp"

namespace viewbridge::tools {
namespace {

constexpr std::size_t least_growth = 1 << 12;
constexpr std::size_t most_growth = 1 << 20;

}  // namespace

LiveTables::LiveTables(std::string tool, std::string path)
    : tool_(std::move(tool)), path_(std::move(path)) {
  remove();
  header_ = add("run", R"({"format":1})");
  header_.set(nanoseconds_now(), wall_clock_offset(), false);
}

LiveRow LiveTables::add(const char* table, const std::string& names) {
  if (has_failed_ || (file_ != nullptr && file_->is_inherited())) return {};
  std::string text = std::string("[\"") + table + "\"," + names + "]";
  text.append(-text.size() % alignof(LiveRow::Record), ' ');
  const std::size_t size = sizeof(LiveRow::Record) + text.size();
  try {
    if (used_ + size > size_) grow(size);
  } catch (const std::system_error& error) {
    if (file_ != nullptr) file_->cut(size_);
    header_.set(nanoseconds_now(), wall_clock_offset(), true);
    report(error);
    return {};
  }
  char* const place = windows_.back().get() + (used_ - window_begin_);
  auto* const record = new (place) LiveRow::Record{};
  text.copy(place + sizeof(*record), text.size());
  // Last, since a reader stops at a size of 0.
  record->size.store(static_cast<std::int64_t>(size), std::memory_order_release);
  used_ += size;
  return LiveRow(record);
}

void LiveTables::report(const std::exception& error) {
  if (has_failed_.exchange(true)) return;
  print_message("tool " + tool_ + ": " + error.what() +
                ". The program goes on, but this tool's tables may be incomplete.");
}

void LiveTables::remove() const { unlink(path_.c_str()); }

void LiveTables::grow(std::size_t size) {
  if (file_ == nullptr) file_ = std::make_unique<OutputFile>(path_);
  const std::size_t growth = std::max(size, std::clamp(size_, least_growth, most_growth));
  file_->write(size_, std::string(growth, '\0'));
  windows_.push_back(file_->map(used_, size_ + growth - used_));
  window_begin_ = used_;
  size_ += growth;
}

}  // namespace viewbridge::tools
