#include "device/drivers/kernel_cache.hpp"

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string_view>
#include <viewbridge/process/switch.hpp>

namespace viewbridge::core {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_length = 16;

/// FNV-1a, in hexadecimal.
std::string digest(std::string_view first, std::string_view second = {}) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string_view text : {first, second}) {
    for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  }
  std::array<char, digest_length + 1> text{};
  std::snprintf(text.data(), text.size(), "%016llx", static_cast<unsigned long long>(hash));
  return text.data();
}

std::optional<fs::path> entry_for(const std::string& recipe) {
  const std::string name = digest(recipe) + ".kernel";
  if (std::getenv("VIEWBRIDGE_CACHE_DIR") != nullptr) {
    const std::string chosen = detail::read_path_or_off("VIEWBRIDGE_CACHE_DIR", "folder");
    return !chosen.empty() ? std::optional(fs::path(chosen) / name) : std::nullopt;
  }
  for (const auto& [variable, inside] :
       {std::pair("XDG_CACHE_HOME", "viewbridge"), std::pair("HOME", ".cache/viewbridge")}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/') return fs::path(folder) / inside / name;
  }
  return std::nullopt;
}

}  // namespace

// An entry is the digest of the recipe and the code, and then the code.

std::optional<std::string> find_in_cache(const std::string& recipe) {
  constexpr std::uintmax_t longest_entry = 1 << 26;
  const std::optional<fs::path> entry = entry_for(recipe);
  std::error_code error;
  const std::uintmax_t size = entry ? fs::file_size(*entry, error) : 0;
  if (!entry || error || size <= digest_length || size > longest_entry) return std::nullopt;
  std::string contents(size, '\0');
  std::ifstream(*entry, std::ios::binary).read(contents.data(), static_cast<std::streamsize>(size));
  std::string code = contents.substr(digest_length);
  if (contents.compare(0, digest_length, digest(recipe, code)) != 0) return std::nullopt;
  return code;
}

void keep_in_cache(const std::string& recipe, const std::string& code) {
  const std::optional<fs::path> entry = entry_for(recipe);
  if (!entry) return;
  std::error_code error;
  fs::create_directories(entry->parent_path(), error);
  // Ranks on different nodes may have one process number. A reader sees a whole file or none.
  const std::string draft = entry->string() + "." + std::to_string(getpid()) + "." +
                            std::to_string(std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  file << digest(recipe, code) << code;
  file.close();
  if (!file || std::rename(draft.c_str(), entry->c_str()) != 0) fs::remove(draft, error);
}

}  // namespace viewbridge::core
