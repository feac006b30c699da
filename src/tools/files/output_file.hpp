// A file that a tool writes, without harm to the program.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace viewbridge::tools {

/// Tells whether this process is a forked child of the one that made it, without a system call.
class Origin {
 public:
  Origin();
  bool is_inherited() const { return forks.load(std::memory_order_relaxed) != forks_before_; }

 private:
  static std::atomic<std::uint32_t> forks;
  std::uint32_t forks_before_;
};

/// Unbuffered, and left alone by a forked child. Failures throw std::system_error, and raise
/// neither SIGXFSZ nor SIGPIPE.
class OutputFile {
 public:
  /// Creates a file that must not exist.
  explicit OutputFile(std::string path);
  /// Duplicates the descriptor of an empty file, a pipe or a device.
  OutputFile(std::string path, int descriptor);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::string& path() const { return path_; }
  bool is_regular() const;
  bool is_inherited() const { return origin_.is_inherited(); }

  /// A pipe or a device has no positions, and ignores `position`.
  void write(std::size_t position, std::string_view text) const;
  /// Only to shorten it.
  void cut(std::size_t size) const noexcept;

  /// What is stored here is in the file at once, however the process ends. The bytes must have been
  /// written before, since a store that finds the disk full raises SIGBUS.
  std::shared_ptr<char> map(std::size_t position, std::size_t size) const;

 private:
  std::string path_;
  Origin origin_;
  int descriptor_;
};

/// A line on stderr, which may itself be a file that has reached the size limit.
void print_message(const std::string& text);

}  // namespace viewbridge::tools
