#include "tools/report_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "tools/collectors/json.hpp"
#include "tools/environment.hpp"

namespace viewbridge::tools {
namespace {

[[noreturn]] void fail(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

std::string microseconds_text() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::to_string(std::chrono::duration_cast<std::chrono::microseconds>(now).count());
}

}  // namespace

OutputFile::OutputFile(const std::string& path, bool replaces)
    : path_(path),
      process_(getpid()),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (replaces ? O_TRUNC : O_EXCL),
                       0666)) {
  if (descriptor_ < 0) fail(path_);
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::write(std::string_view text) const {
  while (!text.empty() && getpid() == process_) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) fail(path_);
    if (written > 0) text.remove_prefix(written);
  }
}

std::unique_ptr<OutputFile> create_report_file(const std::string& tool) {
  std::filesystem::path folder = variable("VIEWBRIDGE_OUTPUT");
  if (folder.empty()) folder = "viewbridge-profile";
  std::error_code ignored;  // opening the file gives the reason
  std::filesystem::create_directories(folder, ignored);
  const std::string stem = (folder / tool).string() + ".rank" + std::to_string(mpi_rank()) + ".run";
  for (int run = 1;; ++run) {
    try {
      return std::make_unique<OutputFile>(stem + std::to_string(run) + ".json", false);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
  }
}

std::string describe_run() {
  return R"("ranks":)" + std::to_string(mpi_size()) + R"(,"tools":)" +
         json::quote(variable("VIEWBRIDGE_TOOLS")) + R"(,"started":)" + microseconds_text();
}

void begin_report(const OutputFile& file) { file.write(R"({"format":1,)" + describe_run()); }

void end_report(const OutputFile& file, const std::string& tables) {
  file.write(",\n\"tables\":" + tables + ",\n\"ended\":" + microseconds_text() + "}\n");
}

}  // namespace viewbridge::tools
