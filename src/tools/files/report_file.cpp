#include "tools/files/report_file.hpp"

#include <filesystem>
#include <system_error>

#include "tools/clock.hpp"
#include "tools/collectors/json.hpp"
#include "tools/environment.hpp"

namespace viewbridge::tools {
namespace {

std::string microseconds_text() {
  return std::to_string((nanoseconds_now() + wall_clock_offset()) / 1000);
}

}  // namespace

std::unique_ptr<OutputFile> create_report_file(const std::string& tool) {
  std::filesystem::path folder = variable("VIEWBRIDGE_OUTPUT");
  if (folder.empty()) folder = "viewbridge-profile";
  std::error_code ignored;  // opening the file gives the reason
  std::filesystem::create_directories(folder, ignored);
  const std::string stem = (folder / tool).string() + ".rank" + std::to_string(mpi_rank()) + ".run";
  for (int run = 1;; ++run) {
    try {
      return std::make_unique<OutputFile>(stem + std::to_string(run) + ".json");
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
  }
}

std::string describe_run() {
  return R"("ranks":)" + std::to_string(mpi_size()) + R"(,"tools":)" +
         json::quote(variable("VIEWBRIDGE_TOOLS")) + R"(,"started":)" + microseconds_text();
}

TableReport::TableReport(const std::string& tool) : file_(create_report_file(tool)) {
  try {
    file_->write(0, head_);
  } catch (const std::system_error&) {
    file_->cut(0);
    throw;
  }
  const auto path = std::filesystem::absolute(file_->path()).replace_extension(".live");
  live_ = std::make_shared<LiveTables>(tool, path);
}

void TableReport::end(const std::string& tables) const {
  try {
    file_->write(head_.size(),
                 ",\n\"tables\":" + tables + ",\n\"ended\":" + microseconds_text() + "}\n");
    live_->remove();
  } catch (const std::system_error& error) {
    file_->cut(head_.size());
    live_->report(error);
  }
}

}  // namespace viewbridge::tools
