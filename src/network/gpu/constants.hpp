// All that a kernel reads but the call's arrays, in one block for the device.
#pragma once

#include <map>

#include "network/gpu/patch.hpp"

namespace viewbridge::network::gpu {

/// Places are in bytes. What is asked for twice is kept once.
class Constants {
 public:
  Index append(const void* data, std::size_t bytes);
  Index place_of(const Bytes& constant);
  Index place_of(const Table& table);

  /// Adds the layer's weights, and lists their chunks for each pass. Gives the first entry.
  Index add_chunks(const Step& layer, const Patch& patch);
  Index chunk_count() const { return static_cast<Index>(chunks_.size() / 2); }
  Index append_chunk_table() { return append(chunks_.data(), chunks_.size() * 4); }

  Bytes release() { return std::move(bytes_); }

 private:
  Bytes bytes_;
  std::map<const Bytes*, Index> constants_;
  std::map<Table, Index> tables_;
  std::map<std::tuple<const Bytes*, IndexMap, IndexMap, Index, Index>, Index> weights_;
  std::vector<std::uint32_t> chunks_;
};

}  // namespace viewbridge::network::gpu
