// The files that viewbridge-header writes.
#pragma once

#include <viewbridge/abi.h>

#include <filesystem>
#include <string>

namespace viewbridge::header_command {

/// NAME.hpp, unless it has that text already, and NAME_weights.cpp. It refuses to replace a file
/// that it did not write. `depfile` is empty, or gets a rule for Make with the files that were
/// read.
void write_files(const vb_generated& generated, const std::filesystem::path& folder,
                 const std::string& name, const std::filesystem::path& depfile);

}  // namespace viewbridge::header_command
