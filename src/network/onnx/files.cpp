#include "network/onnx/files.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "network/graph/limits.hpp"
#include "network/graph/shapes.hpp"
#include "network/onnx/model.hpp"

namespace viewbridge::network::onnx {
namespace {

void require_access(bool has_worked, const std::string& what) {
  if (!has_worked)
    refuse("cannot read " + what + ": " + std::generic_category().message(errno) + ".");
}

/// A pipe or a device might never end.
Index size_of_file(const std::string& path, const std::string& what) {
  struct stat status{};
  require_access(stat(path.c_str(), &status) == 0, what);
  if (!S_ISREG(status.st_mode)) refuse("cannot read " + what + ": it is not a regular file.");
  return status.st_size;
}

Bytes read_part(const std::string& path, const std::string& what, Index offset, Index size) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             &std::fclose);
  require_access(file != nullptr && fseeko(file.get(), offset, SEEK_SET) == 0, what);
  Bytes bytes(size);
  if (size != 0 && std::fread(bytes.data(), size, 1, file.get()) != 1) {
    refuse("cannot read " + what + " to its end.");
  }
  return bytes;
}

std::string resolved(const std::string& path, const std::string& what) {
  const std::unique_ptr<char, void (*)(void*)> result(realpath(path.c_str(), nullptr), &std::free);
  require_access(result != nullptr, what);
  return result.get();
}

Index number_in(const std::map<std::string, std::string>& entries, const char* key, Index absent) {
  const auto entry = entries.find(key);
  if (entry == entries.end()) return absent;
  Index number = -1;
  const char* end = entry->second.data() + entry->second.size();
  if (std::from_chars(entry->second.data(), end, number).ptr != end || number < 0) {
    refuse(std::string("expected a number of bytes as ") + key + ", got " +
           in_quotes(entry->second) + ".");
  }
  return number;
}

}  // namespace

Bytes read_model_file(const std::string& path) {
  require(path.find('\0') == std::string::npos, "expected a path without a null character.");
  const Index size = size_of_file(path, "the file");
  if (size > limits::file_bytes) {
    refuse("expected at most 2 GiB, got " + std::to_string(size) + " bytes. Use external weights.");
  }
  return read_part(path, "the file", 0, size);
}

Bytes read_external_weights(const std::string& model_path,
                            const std::map<std::string, std::string>& entries, Index size) {
  require(entries.count("location") != 0, "expected the location of its data, got none.");
  const std::string& location = entries.at("location");
  const std::string what = "the weight file " + in_quotes(location);
  const auto require_inside = [&](bool is_inside) {
    if (is_inside) return;
    refuse("expected a weight file within the model's folder, got " + in_quotes(location) +
           ". Put the weights beside the model.");
  };
  require_inside(!location.empty() && location[0] != '/' &&
                 location.find('\0') == std::string::npos &&
                 ("/" + location + "/").find("/../") == std::string::npos);
  std::string folder = resolved(model_path.substr(0, model_path.rfind('/') + 1) + ".", what);
  if (folder.back() != '/') folder += '/';
  const std::string path = resolved(folder + location, what);
  require_inside(path.compare(0, folder.size(), folder) == 0);

  const Index offset = number_in(entries, "offset", 0);
  if (number_in(entries, "length", size) != size || size_of_file(path, what) - size < offset) {
    refuse("expected " + std::to_string(size) + " bytes at offset " + std::to_string(offset) +
           " of " + what + ", which has another length. Copy it together with the model.");
  }
  return read_part(path, what, offset, size);
}

}  // namespace viewbridge::network::onnx
