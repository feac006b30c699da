#include <complex>
#include <cstdint>

#include "python_code.hpp"
#include "spaces.hpp"

namespace {

/// The value must arrive in NumPy and in PyTorch, and the array must come back as the same View.
template <class T, class Space = Kokkos::HostSpace>
void expect_element(const std::string& dtype, T value, const std::string& literal) {
  SCOPED_TRACE(dtype);
  using View = Kokkos::View<T*, Space>;
  using Bytes = Kokkos::View<char*, Space>;
  const Bytes storage("storage", sizeof(T));
  Kokkos::deep_copy(storage, HostView<char*>(reinterpret_cast<char*>(&value), sizeof(T)));
  const View view(reinterpret_cast<T*>(storage.data()), 1);

  EXPECT_EQ(show("v.dtype", view), dtype);
  if (!has_torch<Space>()) {
    EXPECT_EQ(show("v.to_numpy(copy=True).tolist()[0] == " + literal, view), "True");
    if (dtype == "bfloat16") return;  // which dpnp lacks
    EXPECT_EQ(function("vb.to_xp").call<View>(view).data(), view.data());
    return;
  }
  EXPECT_EQ(show("v.to_torch().dtype", view), "torch." + dtype);
  EXPECT_EQ(show("v.to_xp().tolist()[0] == v.to_torch().item() == " + literal, view), "True");
  for (const char* reader : {"vb.to_xp", "vb.to_torch"}) {
    EXPECT_EQ(function(reader).call<View>(view).data(), view.data());
  }
}

TEST(Elements, BoolAndIntegers) {
  expect_element<bool>("bool", true, "True");
  expect_element<signed char>("int8", -3, "-3");
  expect_element<unsigned char>("uint8", 200, "200");
  expect_element<char>(std::is_signed_v<char> ? "int8" : "uint8", 65, "65");
  expect_element<short>("int16", -300, "-300");
  expect_element<unsigned short>("uint16", 60000, "60000");
  expect_element<int>("int32", -70000, "-70000");
  expect_element<unsigned>("uint32", 1U << 31U, "2**31");
  expect_element<long>("int64", -(1L << 40), "-2**40");
  expect_element<long long>("int64", 1LL << 62, "2**62");
  expect_element<unsigned long>("uint64", 1UL << 63U, "2**63");
  expect_element<unsigned long long>("uint64", 5, "5");
}

TEST(Elements, RealAndComplex) {
  expect_element<float>("float32", 1.5F, "1.5");
  expect_element<double>("float64", 0.1, "0.1");
  expect_element<Kokkos::complex<float>>("complex64", {1, -2}, "1-2j");
  expect_element<Kokkos::complex<double>>("complex128", {1, -2}, "1-2j");
  expect_element<std::complex<double>>("complex128", {3, 4}, "3+4j");
}

TEST(Elements, HalfTypesFollowTheirSize) {
  using Space = Kokkos::DefaultExecutionSpace::memory_space;
  using Half = Kokkos::Experimental::half_t;
#ifdef KOKKOS_ENABLE_CUDA
  static_assert(sizeof(Half) == 2 && sizeof(Kokkos::Experimental::bhalf_t) == 2);
#endif
  const Half half = Kokkos::Experimental::cast_to_half(1.5F);
  expect_element<Half>(sizeof(Half) == 2 ? "float16" : "float32", half, "1.5");
  expect_element<Half, Space>(sizeof(Half) == 2 ? "float16" : "float32", half, "1.5");
#if KOKKOS_VERSION >= 30600
  using BHalf = Kokkos::Experimental::bhalf_t;
  const BHalf bhalf = Kokkos::Experimental::cast_to_bhalf(-2.5F);
  expect_element<BHalf>(sizeof(BHalf) == 2 ? "bfloat16" : "float32", bhalf, "-2.5");
  expect_element<BHalf, Space>(sizeof(BHalf) == 2 ? "bfloat16" : "float32", bhalf, "-2.5");
#endif
#ifdef VIEWBRIDGE_HAS_FLOAT16
  expect_element<_Float16>("float16", static_cast<_Float16>(0.25), "0.25");
#endif
}

}  // namespace
