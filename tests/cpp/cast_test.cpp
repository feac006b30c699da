// The staging kernel. Only a GPU uses it, but it runs anywhere.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>
#include <viewbridge/kokkos/device_cast.hpp>

#include "spaces.hpp"

namespace {

/// A block of numbers on the device, an array that lies in it, and a copy on the host.
template <class Real>
struct Operand {
  Operand(const std::vector<int>& extents, std::minstd_rand& random) {
    array.dtype = {VB_FLOAT, sizeof(Real)};
    array.rank = static_cast<int>(extents.size());
    std::vector<int> axes(extents.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::shuffle(axes.begin(), axes.end(), random);
    std::int64_t span = 1;
    for (const int axis : axes) {
      const bool is_reversed = random() % 4 == 0;
      array.extents[axis] = extents[axis];
      array.strides[axis] = is_reversed ? -span : span;
      if (is_reversed) start += (extents[axis] - 1) * span;
      span *= extents[axis] + static_cast<int>(random() % 2);
    }
    // Few values, so that some are equal on both sides, and none that a float holds exactly.
    for (std::int64_t i = 0; i < span; ++i) values.push_back(Real(0.1 + double(random() % 3)));
    memory = Kokkos::View<Real*>("memory", span);
    Kokkos::deep_copy(memory, HostView<Real*>(values.data(), span));
    array.data = memory.data() + start;
  }

  Real& at(std::int64_t index) {
    std::int64_t offset = start;
    for (int axis = 0; axis < array.rank; index /= array.extents[axis++]) {
      offset += index % array.extents[axis] * array.strides[axis];
    }
    return values[offset];
  }

  std::vector<Real> found() const {
    std::vector<Real> result(values.size());
    Kokkos::deep_copy(HostView<Real*>(result.data(), result.size()), memory);
    return result;
  }

  vb_array array{};
  std::int64_t start = 0;
  std::vector<Real> values;
  Kokkos::View<Real*> memory;
  Kokkos::View<Real*> reference;
};

enum class Mode { all, changes, news };

/// Gives the cast, and does it on the host's copies.
template <class To, class From>
vb_cast expect_cast(Operand<To>& to, Operand<From>& from, int count, Mode mode) {
  const Kokkos::View<To*> reference("reference", to.values.size());
  Kokkos::deep_copy(reference, To(1.1));
  to.reference = reference;
  for (int index = 0; index < count; ++index) {
    if (mode == Mode::changes && static_cast<From>(to.at(index)) == from.at(index)) continue;
    if (mode == Mode::news && static_cast<To>(from.at(index)) == To(1.1)) continue;
    to.at(index) = static_cast<To>(from.at(index));
  }
  return {to.array, from.array, mode == Mode::changes ? 1 : 0,
          mode == Mode::news ? reference.data() + to.start : nullptr, nullptr};
}

TEST(CastKernel, AnyNumberOfCastsWithAnyStridesMatchALoop) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  for (std::size_t count = 1; count < 80; count += 1 + (count / 4)) {
    std::vector<Operand<double>> wide;
    std::vector<Operand<float>> narrow;
    wide.reserve(count);
    narrow.reserve(count);
    std::vector<vb_cast> casts;
    while (wide.size() < count) {
      std::vector<int> extents(random() % (VB_MAX_RANK + 1));
      int elements = 1;
      for (int& extent : extents) {
        extent = 1 + static_cast<int>(random() % (extents.size() > 2 ? 3 : 40));
        elements *= extent;
      }
      auto& doubles = wide.emplace_back(extents, random);
      auto& floats = narrow.emplace_back(extents, random);
      const auto mode = static_cast<Mode>(random() % 3);
      casts.push_back(random() % 2 == 0 ? expect_cast(doubles, floats, elements, mode)
                                        : expect_cast(floats, doubles, elements, mode));
    }
    viewbridge::detail::launch_casts<Kokkos::DefaultExecutionSpace>(casts.data(), count);
    for (std::size_t index = 0; index < count; ++index) {
      ASSERT_EQ(wide[index].found(), wide[index].values) << index << " of " << count;
      ASSERT_EQ(narrow[index].found(), narrow[index].values) << index << " of " << count;
    }
  }
}

TEST(CastKernel, WhatIsStillMarkedAsUnwrittenIsNotWidened) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  Operand<double> wide({70}, random);
  const Kokkos::View<float*> staged("staged", 70);
  vb_array narrow = wide.array;
  narrow.dtype.itemsize = sizeof(float);
  narrow.data = staged.data();
  narrow.strides[0] = 1;
  const vb_cast mark{narrow, {}, 0, nullptr, nullptr};
  const vb_cast widen{wide.array, narrow, 0, nullptr, nullptr};
  viewbridge::detail::launch_casts<Kokkos::DefaultExecutionSpace>(&mark, 1);
  Kokkos::deep_copy(Kokkos::subview(staged, 3), 7.0F);
  viewbridge::detail::launch_casts<Kokkos::DefaultExecutionSpace>(&widen, 1);
  wide.at(3) = 7;
  EXPECT_EQ(wide.found(), wide.values);
}

TEST(CastKernel, OnlyAFiniteValueThatBecomesInfiniteRaisesTheFlag) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double value : {3.4e38, infinity, -infinity, infinity * 0, 3.5e38, -1e300}) {
    const Operand<double> from({5}, random);
    const Operand<float> to({5}, random);
    Kokkos::deep_copy(from.memory, value);
    const Kokkos::View<std::int32_t> flag("flag");
    const vb_cast cast{to.array, from.array, 0, nullptr, flag.data()};
    viewbridge::detail::launch_casts<Kokkos::DefaultExecutionSpace>(&cast, 1);
    std::int32_t is_raised = 0;
    Kokkos::deep_copy(is_raised, flag);
    EXPECT_EQ(is_raised != 0, value == 3.5e38 || value == -1e300) << value;
  }
}

}  // namespace
