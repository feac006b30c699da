// The files that the built-in tools write. docs/profiling.md has their format.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace viewbridge::tools {

/// Unbuffered, and left alone by a forked child. Failures throw std::system_error.
class OutputFile {
 public:
  OutputFile(const std::string& path, bool replaces);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view text) const;

 private:
  std::string path_;
  pid_t process_;
  int descriptor_;
};

/// A new file for this rank, in the output folder. It replaces none.
std::unique_ptr<OutputFile> create_report_file(const std::string& tool);

/// The members of a JSON object by which the report tells one run from another.
std::string describe_run();

/// A file with the first alone is that of a rank that has not finished.
void begin_report(const OutputFile& file);
void end_report(const OutputFile& file, const std::string& tables);

}  // namespace viewbridge::tools
