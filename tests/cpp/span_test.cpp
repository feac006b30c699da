// std::span comes with C++20, and an mdspan with Kokkos 4.
#if __has_include(<mdspan/mdspan.hpp>)
#include <Kokkos_Core.hpp>
#include <mdspan/mdspan.hpp>
#endif
#if __cplusplus >= 202002L
#include <span>
#endif
#include <vector>

#include "python_code.hpp"

namespace {

TEST(PlainArrays, PythonUpdatesAVectorInPlace) {
  std::vector<double> values{1, 2};
  execute("@vb.takes('numpy')\ndef double_in_place(x): x *= 2");
  function("double_in_place")(values);
  EXPECT_EQ(values, (std::vector<double>{2, 4}));
  EXPECT_EQ(function("lambda v: v.to_numpy() + 1").call<std::vector<double>>(values),
            (std::vector<double>{3, 5}));
  EXPECT_EQ(show("v.readonly", values), "True");
}

#if __cplusplus >= 202002L
TEST(PlainArrays, SpansGoBothWays) {
  std::vector<double> values{1, 2, 3};
  EXPECT_EQ(show("v.to_numpy().tolist(), v.readonly", std::span(values).last(2)),
            "([2.0, 3.0], False)");
  EXPECT_EQ(show("v.readonly", std::span<const double>(values)), "True");
  const vb::Model clear([](std::span<double, 3> all) { all[2] = 0; });
  clear(values);
  EXPECT_EQ(values[2], 0);
  EXPECT_TRUE(throws<vb::ConversionError>([&] { clear(vb::in(values)); }, {"a writable array"}));
  EXPECT_TRUE(throws<vb::ConversionError>([&] { clear(std::span(values).first(2)); }, {"(3,)"}));
}
#endif

#if __has_include(<mdspan/mdspan.hpp>)
TEST(PlainArrays, MdspansGoBothWays) {
  using Extents = Kokkos::dextents<int, 2>;
  using Left = Kokkos::mdspan<double, Extents, Kokkos::layout_left>;
  using Strided = Kokkos::mdspan<double, Extents, Kokkos::layout_stride>;
  double values[6] = {0, 1, 2, 3, 4, 5};
  const Kokkos::mdspan<const double, Extents> right(values, 2, 3);
  const Left left(values, 2, 3);
  const Strided corners(values, Strided::mapping_type(Extents(2, 2), std::array{3, 2}));
  EXPECT_EQ(show("float(v[1, 0]), v.shape, v.readonly", right), "(3.0, (2, 3), True)");
  EXPECT_EQ(show("float(v[1, 0]), v.readonly", left), "(1.0, False)");
  EXPECT_EQ(show("v.to_numpy().tolist()", corners), "[[0.0, 2.0], [3.0, 5.0]]");

  const vb::Model stride_of([](Strided field) { return field.stride(1); });
  const vb::Model extent_of([](Left field) { return field.extent(1); });
  EXPECT_EQ(stride_of.call<int>(corners), 2);
  EXPECT_EQ(extent_of.call<int>(left), 3);
  EXPECT_TRUE(throws<vb::ConversionError>([&] { extent_of(corners); }, {"Use layout_stride"}));
}
#endif

}  // namespace
