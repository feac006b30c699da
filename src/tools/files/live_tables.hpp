// A tool's numbers in a mapped file, where they outlast a process that is killed.
// python/viewbridge/tools/_live_tables.py reads it, and docs/reference/formats.md has its format.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tools/files/output_file.hpp"

namespace viewbridge::tools {

/// The numbers of one row. One thread at a time sets them. By default they go nowhere.
class LiveRow {
 public:
  /// In the file, the row's names follow.
  struct Record {
    std::atomic<std::int64_t> size;
    std::atomic<std::int64_t> time;
    std::array<std::atomic<std::int64_t>, 4> numbers;
  };

  LiveRow() = default;
  explicit LiveRow(Record* record) : record_(record) {}

  bool is_kept() const { return record_ != nullptr && !origin_.is_inherited(); }

  template <class... Numbers>
  void set(std::int64_t time, Numbers... numbers) const {
    if (!is_kept()) return;
    std::size_t index = 0;
    (record_->numbers[index++].store(numbers, std::memory_order_relaxed), ...);
    record_->time.store(time, std::memory_order_relaxed);
  }

 private:
  Record* record_ = nullptr;
  Origin origin_;
};

/// One thread at a time may add rows, which last as long as this does.
class LiveTables {
 public:
  /// Replaces a file of that name.
  LiveTables(std::string tool, std::string path);

  /// `names` is a JSON object. Once the file cannot grow, which is reported, rows go nowhere.
  LiveRow add(const char* table, const std::string& names);

  /// Says that the tool cannot write its files, the first time.
  void report(const std::exception& error);
  void remove() const;

 private:
  void grow(std::size_t size);

  std::string tool_;
  std::string path_;
  std::unique_ptr<OutputFile> file_;
  std::vector<std::shared_ptr<char>> windows_;
  std::size_t window_begin_ = 0;
  std::size_t used_ = 0;
  std::size_t size_ = 0;
  LiveRow header_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace viewbridge::tools
