// The files that the built-in tools write. docs/reference/formats.md has their format.
#pragma once

#include <memory>
#include <string>

#include "tools/files/live_tables.hpp"
#include "tools/files/output_file.hpp"

namespace viewbridge::tools {

/// A new file for this rank, in the output folder. It replaces none.
std::unique_ptr<OutputFile> create_report_file(const std::string& tool);

/// The members of a JSON object by which the report tells one run from another.
std::string describe_run();

/// The file of a tool with tables. Until `end`, it has only its head, and the numbers are in
/// `live`.
class TableReport {
 public:
  explicit TableReport(const std::string& tool);

  const std::shared_ptr<LiveTables>& live() const { return live_; }
  void end(const std::string& tables) const;

 private:
  std::unique_ptr<OutputFile> file_;
  std::string head_ = R"({"format":1,)" + describe_run();
  std::shared_ptr<LiveTables> live_;
};

}  // namespace viewbridge::tools
