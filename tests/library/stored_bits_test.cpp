// The network of `doctor`, which gives the same bits on every processor.
#include <cstring>
#include <fstream>

#include "fields.hpp"

TEST(StoredBits, AreThoseOfThisProcessor) {
  const std::string path = MODELS "../../python/viewbridge/_commands/self_test";
  constexpr int rows = 37;
  constexpr int inputs = 6;
  constexpr int width = 18;
  Values stored(std::size_t{rows} * width);
  const std::size_t bytes = stored.size() * sizeof(double);
  std::ifstream file(path + ".bits", std::ios::binary);
  ASSERT_TRUE(file.read(reinterpret_cast<char*>(stored.data()), static_cast<long>(bytes)));

  Values found = stored;
  for (std::size_t at = 0; at < found.size(); ++at) {
    if (at % width >= inputs) found[at] = 7;
  }
  const auto columns = [&](int first, int count) {
    return vb::AnyView(&found[first], vb::dtype_code<double>, {rows, count}, {width, 1},
                       VB_HOST_SPACE);
  };
  vb::Model(path + ".onnx")(vb::in(columns(0, inputs)), vb::out(columns(inputs, width - inputs)));
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what is promised
  EXPECT_EQ(std::memcmp(found.data(), stored.data(), bytes), 0);
}
