// Protobuf's wire format. No library for it comes with every compiler, or as a build requirement.
#pragma once

#include <cstdint>
#include <string_view>

#include "network/graph/shapes.hpp"

namespace viewbridge::network::onnx {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ONNX stores the lowest byte first");

/// Steps through the fields of one message.
class Fields {
 public:
  explicit Fields(std::string_view message) : rest_(message) {}

  bool next() {
    if (rest_.empty()) return false;
    const std::uint64_t key = take_varint(rest_);
    number_ = key >> 3;
    encoding_ = key & 7;
    expect(number_ != 0);
    const std::string_view before = rest_;
    if (encoding_ == varint) {
      take_varint(rest_);
      payload_ = before.substr(0, before.size() - rest_.size());
    } else if (encoding_ == delimited) {
      payload_ = take(rest_, take_varint(rest_));
    } else {
      expect(encoding_ == fixed32 || encoding_ == fixed64);
      payload_ = take(rest_, encoding_ == fixed32 ? 4 : 8);
    }
    return true;
  }

  std::uint64_t number() const { return number_; }

  std::string_view bytes() const {
    expect(encoding_ == delimited);
    return payload_;
  }

  Index integer() const {
    expect(encoding_ == varint);
    std::string_view payload = payload_;
    return static_cast<Index>(take_varint(payload));
  }

  /// A repeated field may be packed or not.
  void append_integers(Indices& list) const {
    expect(encoding_ == varint || encoding_ == delimited);
    for (std::string_view rest = payload_; !rest.empty();) {
      list.push_back(static_cast<Index>(take_varint(rest)));
    }
  }

  template <class Real>
  void append_reals(std::vector<Real>& list) const {
    expect(encoding_ == delimited || encoding_ == (sizeof(Real) == 4 ? fixed32 : fixed64));
    for (std::string_view rest = payload_; !rest.empty();) {
      take(rest, sizeof(Real)).copy(reinterpret_cast<char*>(&list.emplace_back()), sizeof(Real));
    }
  }

 private:
  static constexpr std::uint64_t varint = 0;
  static constexpr std::uint64_t fixed64 = 1;
  static constexpr std::uint64_t delimited = 2;
  static constexpr std::uint64_t fixed32 = 5;

  static void expect(bool is_well_formed) {
    require(is_well_formed,
            "expected an ONNX file, got one that is truncated, damaged or of another kind. Copy or "
            "export it again.");
  }

  static std::string_view take(std::string_view& from, std::uint64_t count) {
    expect(count <= from.size());
    const std::string_view taken = from.substr(0, count);
    from.remove_prefix(count);
    return taken;
  }

  static std::uint64_t take_varint(std::string_view& from) {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      expect(shift < 64);
      const auto byte = static_cast<unsigned char>(take(from, 1)[0]);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  }

  std::string_view rest_;
  std::string_view payload_;
  std::uint64_t number_ = 0;
  std::uint64_t encoding_ = 0;
};

}  // namespace viewbridge::network::onnx
