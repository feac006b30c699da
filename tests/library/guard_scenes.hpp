// Random guarded calls, for any memory space: any shape, layout, row axis and faults.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <set>
#include <type_traits>
#include <vector>
#include <viewbridge/core/guard.hpp>

namespace guard_scenes {

namespace vb = viewbridge;
using Indices = std::vector<std::int64_t>;

/// An array with gaps, and with its axes in any order and direction. `Memory` is made from a count
/// of bytes, and has `space`, `data()` and `copy(to, from, bytes)`.
template <class T, class Memory>
class Strided {
 public:
  Strided(const Indices& extents, std::mt19937& random)
      : extents_(extents),
        strides_(extents.size()),
        values_(lay_out(random), gap),
        memory_(bytes()) {
    upload();
  }

  vb::AnyView view() const {
    return {static_cast<T*>(memory_.data()) + first_, vb::dtype_code<T>, extents_, strides_,
            Memory::space};
  }

  /// Calls `change(element, its number in row-major order)` for each.
  template <class Change>
  void update(const Change& change) {
    Memory::copy(values_.data(), memory_.data(), bytes());
    for (std::int64_t number = 0; number < size(); ++number) {
      std::int64_t offset = first_;
      std::int64_t rest = number;
      for (std::size_t axis = extents_.size(); axis-- > 0; rest /= extents_[axis])
        offset += rest % extents_[axis] * strides_[axis];
      change(values_[offset], number);
    }
    upload();
  }

  std::int64_t size() const {
    return std::accumulate(extents_.begin(), extents_.end(), std::int64_t{1}, std::multiplies<>());
  }
  bool has_clean_gaps() const {
    return std::count(values_.begin(), values_.end(), gap) + size() ==
           static_cast<std::int64_t>(values_.size());
  }

 private:
  static constexpr T gap{77777};

  std::size_t lay_out(std::mt19937& random) {
    Indices order(extents_.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    std::int64_t span = random() % 8 == 0 ? 2 : 1;
    for (const std::int64_t axis : order) {
      const bool is_reversed = random() % 8 == 0;
      strides_[axis] = is_reversed ? -span : span;
      first_ += is_reversed ? span * (extents_[axis] - 1) : 0;
      span *= extents_[axis] + (random() % 3 == 0 ? 3 : 0);
    }
    return span;
  }
  std::size_t bytes() const { return values_.size() * sizeof(T); }
  void upload() { Memory::copy(memory_.data(), values_.data(), bytes()); }

  Indices extents_;
  Indices strides_;
  std::int64_t first_ = 0;
  std::vector<T> values_;
  Memory memory_;
};

enum Fault { none, unwritten, output_too_large, input_too_large, output_nan, state_infinite };

/// The model adds 1 and the routine adds 2, so each element shows where it came from.
template <class T, class Memory>
void play(unsigned seed) {
  SCOPED_TRACE(seed);
  std::mt19937 random(seed);
  Indices extents(1 + (random() % 3));
  for (std::int64_t& extent : extents) extent = 1 + static_cast<std::int64_t>(random() % 5);
  extents[random() % extents.size()] *= random() % 4 == 0 ? 700 : 13;
  const auto rank = static_cast<int>(extents.size());
  const auto axis = static_cast<int>(random() % rank);
  const auto row_of = [&](std::int64_t number) {
    for (int inner = axis + 1; inner < rank; ++inner) number /= extents[inner];
    return number % extents[axis];
  };

  Strided<T, Memory> x(extents, random);
  Strided<T, Memory> state(extents, random);
  Strided<T, Memory> y(extents, random);
  constexpr bool is_real = !std::is_integral_v<T>;
  std::vector<Fault> faults(x.size(), none);
  std::set<std::int64_t> bad;
  for (auto count = random() % 4; count > 0; --count) {
    const auto number = static_cast<std::int64_t>(random() % faults.size());
    faults[number] = static_cast<Fault>(1 + (random() % (is_real ? 5 : 3)));
    bad.insert(row_of(number));
  }
  const auto as = [](double value) { return T(static_cast<decltype(std::abs(T()))>(value)); };
  const auto is_masked = [&](std::int64_t at) {
    return is_real && at % 97 == 5 && faults[at] == none;
  };
  x.update(
      [&](T& value, std::int64_t at) { value = as(faults[at] == input_too_large ? 101 : 100); });
  state.update([&](T& value, std::int64_t at) { value = as(is_masked(at) ? NAN : 10); });
  y.update([&](T& value, std::int64_t /*at*/) { value = as(20); });

  const auto model = [&](const vb::AnyView& /*x*/, const vb::AnyView& /*state*/,
                         const vb::AnyView& /*y*/) {
    if (!bad.empty()) x.update([&](T& value, std::int64_t /*at*/) { value = as(0); });
    state.update([&](T& value, std::int64_t at) {
      value += as(faults[at] == state_infinite ? INFINITY : 1);
    });
    y.update([&](T& value, std::int64_t at) {
      if (faults[at] == unwritten) return;
      value = as(faults[at] == output_nan ? NAN : faults[at] == output_too_large ? 22 : 21);
    });
  };
  std::int64_t wrong = 0;
  const auto routine = [&](const auto&... /*arrays*/) {
    EXPECT_EQ(vb::fallback_rows(), Indices(bad.begin(), bad.end()));
    x.update([&](T& value, std::int64_t at) {
      wrong += value != as(faults[at] == input_too_large ? 101 : 100);
    });
    for (auto* array : {&state, &y})
      array->update([&](T& value, std::int64_t /*at*/) { value += as(2); });
  };
  vb::Guard guard(vb::Model("scene", model), routine);
  guard.by_row(random() % 2 == 0 ? axis : axis - rank)
      .bounds("argument1", 0, 100)
      .bounds("y", -INFINITY, 21);
  guard(vb::in(x.view()), state.view(), vb::named("y", vb::out(y.view())));

  const auto added = [&](std::int64_t at) { return bad.count(row_of(at)) != 0 ? 2 : 1; };
  state.update([&](T& value, std::int64_t at) {
    wrong += is_masked(at) ? !std::isnan(std::abs(value)) : value != as(10 + added(at));
  });
  y.update([&](T& value, std::int64_t at) { wrong += value != as(20 + added(at)); });
  EXPECT_EQ(wrong, 0);
  EXPECT_TRUE(x.has_clean_gaps() && state.has_clean_gaps() && y.has_clean_gaps());
  EXPECT_EQ(guard.figures().failed_rows(), static_cast<std::int64_t>(bad.size()));
  EXPECT_EQ(guard.last_failure().find(" at (") == std::string::npos, bad.empty())
      << guard.last_failure();
}

template <class Memory>
void play_many(unsigned count) {
  testing::internal::CaptureStderr();  // each guard prints its first fallback
  for (unsigned seed = 0; seed < count; ++seed) {
    play<double, Memory>(4 * seed);
    play<float, Memory>((4 * seed) + 1);
    play<std::int32_t, Memory>((4 * seed) + 2);
    play<std::complex<double>, Memory>((4 * seed) + 3);
  }
  testing::internal::GetCapturedStderr();
}

}  // namespace guard_scenes
