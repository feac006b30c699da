// The staging kernel. Only a GPU uses it, but it runs anywhere.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>
#include <viewbridge/detail/device_cast.hpp>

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
};

template <class To, class From>
void cast_one_by_one(Operand<To>& to, Operand<From>& from, int count, bool only_changes) {
  for (int index = 0; index < count; ++index) {
    if (only_changes && static_cast<From>(to.at(index)) == from.at(index)) continue;
    to.at(index) = static_cast<To>(from.at(index));
  }
}

TEST(CastKernel, AnyNumberOfCastsWithAnyStridesMatchALoop) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  for (std::size_t count = 1; count < 20; ++count) {
    std::vector<Operand<double>> wide;
    std::vector<Operand<float>> narrow;
    wide.reserve(count);
    narrow.reserve(count);
    std::vector<const vb_array*> destinations;
    std::vector<const vb_array*> sources;
    std::vector<std::int32_t> only_changes;
    while (wide.size() < count) {
      std::vector<int> extents(random() % (VB_MAX_RANK + 1));
      int elements = 1;
      for (int& extent : extents) {
        extent = 1 + static_cast<int>(random() % (extents.size() > 2 ? 3 : 40));
        elements *= extent;
      }
      auto& doubles = wide.emplace_back(extents, random);
      auto& floats = narrow.emplace_back(extents, random);
      const bool widens = random() % 2 == 0;
      const bool keeps = random() % 2 == 0;
      destinations.push_back(widens ? &doubles.array : &floats.array);
      sources.push_back(widens ? &floats.array : &doubles.array);
      only_changes.push_back(keeps ? 1 : 0);
      widens ? cast_one_by_one(doubles, floats, elements, keeps)
             : cast_one_by_one(floats, doubles, elements, keeps);
    }
    viewbridge::detail::launch_casts<Kokkos::DefaultExecutionSpace>(
        destinations.data(), sources.data(), only_changes.data(), count);
    for (std::size_t index = 0; index < count; ++index) {
      ASSERT_EQ(wide[index].found(), wide[index].values) << index << " of " << count;
      ASSERT_EQ(narrow[index].found(), narrow[index].values) << index << " of " << count;
    }
  }
}

}  // namespace
