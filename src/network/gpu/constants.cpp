#include "network/gpu/constants.hpp"

#include <algorithm>

namespace viewbridge::network::gpu {

Index Constants::append(const void* data, std::size_t bytes) {
  const Index place = round_up(static_cast<Index>(bytes_.size()), bytes >= 1024 ? 128 : 16);
  // A kernel counts places in words, with 32 bits.
  require(place + static_cast<Index>(bytes) < Index{1} << 34,
          "expected at most 16 GiB of weights and tables on a GPU, got more.");
  bytes_.resize(place);
  const auto* first = static_cast<const std::byte*>(data);
  bytes_.insert(bytes_.end(), first, first + bytes);
  return place;
}

Index Constants::place_of(const Bytes& constant) {
  const auto [entry, is_new] = constants_.try_emplace(&constant);
  if (is_new) entry->second = append(constant.data(), constant.size());
  return entry->second;
}

Index Constants::place_of(const Table& table) {
  const auto [entry, is_new] = tables_.try_emplace(table);
  if (is_new) entry->second = append(table.data(), table.size() * sizeof(table[0]));
  return entry->second;
}

Index Constants::add_chunks(const Step& layer, const Patch& patch) {
  const Access& weights = layer.operands[1];
  const auto [entry, is_new] = weights_.try_emplace(
      {weights.constant, weights.map, weights.along, patch.columns, patch.across});
  if (is_new) {
    const Bytes packed = pack_weights(layer, patch);
    entry->second = append(packed.data(), packed.size());
  }
  const Index first = chunk_count();
  for (Index pass = 0; pass < patch.passes(); ++pass) {
    for (Index k = 0; k < layer.depth; k += patch.chunk_depth) {
      const Index line = pass / patch.passes_down * layer.depth + k;
      const Index lines = std::min(patch.chunk_depth, layer.depth - k);
      chunks_.push_back(static_cast<std::uint32_t>((entry->second + line * patch.line_bytes) / 16));
      chunks_.push_back(static_cast<std::uint32_t>(lines * patch.line_bytes / 16));
    }
  }
  return first;
}

}  // namespace viewbridge::network::gpu
