// A JSON list that is whole, and has every event so far, whenever the process is killed.
#pragma once

#include <memory>
#include <string_view>

#include "tools/files/output_file.hpp"

namespace viewbridge::tools {

/// Events are stored into mapped blanks before the closing bracket, since Perfetto refuses even
/// blanks after it. Where there can be no such blanks, each event is a write of its own.
/// One thread at a time may use it.
class TraceFile {
 public:
  TraceFile(std::unique_ptr<OutputFile> file, std::string_view first_event);

  /// False once it is closed, which a failure also does, with a message.
  bool is_open() const { return file_ != nullptr && !file_->is_inherited(); }
  void add(std::string_view event);
  void close();

 private:
  void make_room(std::size_t size);
  void write(std::string_view separator, std::string_view event);

  std::unique_ptr<OutputFile> file_;
  bool is_regular_ = file_->is_regular();
  bool maps_ = is_regular_;
  std::size_t end_ = 0;  // of the last event
  std::shared_ptr<char> blanks_;
  std::size_t blanks_begin_ = 0;
  std::size_t blanks_end_ = 0;
};

}  // namespace viewbridge::tools
