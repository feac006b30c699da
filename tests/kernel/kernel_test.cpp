// The calls of a generated header, on each back end. test_same_bits_in_a_kernel.py has more models.
#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <exception>
#include <string>
#include <viewbridge/kokkos.hpp>

#include "Cell.hpp"
#include "Wide.hpp"

namespace vb = viewbridge;
using Kokkos::ALL;
using Kokkos::subview;
using Policy = Kokkos::TeamPolicy<>;
using Member = Policy::member_type;
using OnHost = Cell::In<Kokkos::HostSpace>;

constexpr int rows = 70;    // whole warps, and a part of one
constexpr double dt = 0.3;  // a device has no address for it, so kernels pass +dt

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

template <class View>
View filled(const View& view) {
  const auto mirror = Kokkos::create_mirror_view(view);
  for (std::size_t at = 0; at < mirror.span(); ++at) mirror.data()[at] = std::sin(at + 1);
  Kokkos::deep_copy(view, mirror);
  return view;
}

template <class Found, class Expected>
bool have_same_bits(const Found& found, const Expected& expected) {
  return std::memcmp(on_host(found).data(), expected.data(), found.span() * sizeof(double)) == 0;
}

/// Doubles, which the model reads as floats.
struct Fields {
  Kokkos::View<double* [3]> x = filled(Kokkos::View<double* [3]>("x", rows));
  Kokkos::View<double***> grid = filled(Kokkos::View<double***>("grid", rows, 2, 4));
  Kokkos::View<double***> next{"next", rows, 2, 4};
  Kokkos::View<double*> total{"total", rows};

  void expect_bits_of(const char* file) const {
    const auto expected_next = Kokkos::create_mirror(next);
    const auto expected_total = Kokkos::create_mirror(total);
    const vb::Model model(MODELS + std::string(file));
    model(vb::in(on_host(x)), vb::in(on_host(grid)), dt, vb::out(expected_next),
          vb::out(expected_total));
    EXPECT_TRUE(have_same_bits(next, expected_next));
    EXPECT_TRUE(have_same_bits(total, expected_total));
  }
};

int largest_team() { return std::min(Kokkos::DefaultExecutionSpace().concurrency(), 32); }

Fields with_subviews(const Cell& net) {
  const Fields f;
  Kokkos::parallel_for(
      rows, KOKKOS_LAMBDA(int i) {
        net(subview(f.x, i, ALL), subview(f.grid, i, ALL, ALL), +dt, subview(f.next, i, ALL, ALL),
            f.total(i));
      });
  return f;
}

Fields with_arrays_in_place(const Cell& net) {
  const Fields f;
  Kokkos::parallel_for(
      rows, KOKKOS_LAMBDA(int i) {
        const Kokkos::Array<double, 3> x = {{f.x(i, 0), f.x(i, 1), f.x(i, 2)}};
        float grid[2][4];
        for (int at = 0; at < 8; ++at)
          grid[at / 4][at % 4] = static_cast<float>(f.grid(i, at / 4, at % 4));
        net(x, grid, static_cast<float>(dt), grid, subview(f.total, i));
        for (int at = 0; at < 8; ++at) f.next(i, at / 4, at % 4) = grid[at / 4][at % 4];
      });
  return f;
}

/// The kernel has scratch of its own, calls twice, and every thread gets the total.
Fields in_teams(const Cell& net, int threads, int level) {
  using Scratch = Kokkos::View<double[8], Member::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  const Fields f;
  Policy policy(rows, threads, 4);
  policy.set_scratch_size(level, Kokkos::PerTeam(Cell::scratch_bytes() + 128));
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Member& team) {
        const int i = team.league_rank();
        const Scratch grid(team.team_scratch(level));
        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, 8),
                             [&](int at) { grid(at) = f.grid(i, at / 4, at % 4); });
        double total = 0;
        for (int call = 0; call < 2; ++call) {
          net(team, subview(f.x, i, ALL), grid, +dt, subview(f.next, i, ALL, ALL), total);
        }
        if (team.team_rank() == threads - 1) f.total(i) = total;
      });
  return f;
}

void run_wide(const Kokkos::View<double*>& x, const Kokkos::View<double*>& y) {
  const Wide net;
  Kokkos::TeamPolicy<> policy(rows, Kokkos::AUTO);
  policy.set_scratch_size(net.scratch_level(), Kokkos::PerTeam(net.scratch_bytes()));
  const auto run_row = KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type& team) {
    const int i = team.league_rank();
    net(team, subview(x, i), subview(y, i));
  };
  Kokkos::parallel_for(policy, run_row);
}

void run_in_batches(const Kokkos::View<double*>& x, const Kokkos::View<double*>& y) {
  const Wide net;
  const int count = x.extent_int(0);
  const int teams = (count + net.batch_rows() - 1) / net.batch_rows();
  Kokkos::TeamPolicy<> policy(teams, Kokkos::AUTO);
  policy.set_scratch_size(net.scratch_level(), Kokkos::PerTeam(net.batch_scratch_bytes()));
  const auto run_rows = KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type& team) {
    const int first = team.league_rank() * net.batch_rows();
    const int end = first + net.batch_rows() < count ? first + net.batch_rows() : count;
    const auto mine = Kokkos::make_pair(first, end);
    net.batch(team, subview(x, mine), subview(y, mine));
  };
  Kokkos::parallel_for(policy, run_rows);
}

/// The teams have 0, 3 and 67 rows, and write them in place. `x` is all the rows' or one for all.
template <class X>
void in_batches(const Fields& f, const X& x, int threads, int lanes) {
  const Cell net;
  Kokkos::deep_copy(f.next, f.grid);
  Policy policy(3, threads, lanes);
  policy.set_scratch_size(Cell::scratch_level(), Kokkos::PerTeam(Cell::batch_scratch_bytes()));
  const auto run_rows = KOKKOS_LAMBDA(const Member& team) {
    const int bounds[] = {0, 0, 3, rows};
    const auto mine = Kokkos::make_pair(bounds[team.league_rank()], bounds[team.league_rank() + 1]);
    const auto grid = subview(f.next, mine, ALL, ALL);
    net.batch(team, x(mine), grid, +dt, grid, subview(f.total, mine));
  };
  Kokkos::parallel_for(policy, run_rows);
}

struct EachRow {
  Kokkos::View<double* [3]> x;
  KOKKOS_FUNCTION auto operator()(Kokkos::pair<int, int> mine) const {
    return subview(x, mine, ALL);
  }
};

struct OneRow {
  Kokkos::View<double*> x;
  KOKKOS_FUNCTION auto operator()(Kokkos::pair<int, int> /*mine*/) const { return x; }
};

void run_jacobian(const Fields& f, const Kokkos::View<double***>& slopes, bool in_team) {
  const Cell net;
  Policy policy(rows, in_team ? largest_team() : 1);
  policy.set_scratch_size(Cell::jacobian_scratch_level(),
                          Kokkos::PerTeam(Cell::jacobian_scratch_bytes()));
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Member& team) {
        const int i = team.league_rank();
        const auto x = subview(f.x, i, ALL);
        const auto grid = subview(f.grid, i, ALL, ALL);
        const auto next = subview(f.next, i, ALL, ALL);
        const auto matrix = subview(slopes, i, ALL, ALL);
        if (in_team) {
          net.jacobian(team, x, grid, +dt, next, f.total(i), matrix);
        } else {
          net.jacobian(x, grid, +dt, next, f.total(i), matrix);
        }
      });
}

/// Neighbouring threads use different weights, and some make no call.
Fields with_two_networks(const Cell& even, const Cell& odd, int kept) {
  const Fields f;
  Kokkos::parallel_for(
      rows, KOKKOS_LAMBDA(int i) {
        for (int turn = 0; turn < 2; ++turn) {
          const bool is_kept = (i + turn) % 2 == kept;
          double next[8];
          double total = 0;
          if (!is_kept && i > 40) continue;
          ((i + turn) % 2 == 0 ? even : odd)(subview(f.x, i, ALL), subview(f.grid, i, ALL, ALL),
                                             +dt, next, total);
          for (int at = 0; is_kept && at < 8; ++at) f.next(i, at / 4, at % 4) = next[at];
          if (is_kept) f.total(i) = total;
        }
      });
  return f;
}

TEST(InAKernel, ThreadsMayGoTheirOwnWays) {
  const Cell retrained(MODELS "cell_retrained.onnx");
  with_two_networks(Cell(), retrained, 0).expect_bits_of("cell.onnx");
  with_two_networks(Cell(), retrained, 1).expect_bits_of("cell_retrained.onnx");
}

TEST(InAKernel, TakesSubviewsAndNumbers) { with_subviews(Cell()).expect_bits_of("cell.onnx"); }

TEST(InAKernel, TakesArraysAndMayWriteAnInput) {
  with_arrays_in_place(Cell()).expect_bits_of("cell.onnx");
}

TEST(InAKernel, NeitherTheTeamNorTheLevelOfScratchChangesABit) {
  for (const int level : {0, 1}) {
    for (const int threads : {1, largest_team()}) {
      in_teams(Cell(), threads, level).expect_bits_of("cell.onnx");
    }
  }
}

TEST(InAKernel, ABatchHasAnyNumberOfRows) {
  static_assert(Cell::batch_rows() > 3 && Cell::batch_rows() < rows - 3);
  for (const int threads : {1, largest_team()}) {
    for (const int lanes : {1, 4}) {
      const Fields f;
      in_batches(f, EachRow{f.x}, threads, lanes);
      f.expect_bits_of("cell.onnx");
    }
  }
}

TEST(InAKernel, OneRowOfAnInputServesAWholeBatch) {
  const Fields f;
  const auto x = filled(Kokkos::View<double*>("x", 3));  // as long as one team's batch
  for (int i = 0; i < 3; ++i) Kokkos::deep_copy(subview(f.x, ALL, i), on_host(x)(i));
  in_batches(f, OneRow{x}, largest_team(), 1);
  f.expect_bits_of("cell.onnx");
}

TEST(InAKernel, ALargeRowRunsInATeam) {
  static_assert(!Wide::fits_a_thread && Cell::fits_a_thread);
  const auto x = filled(Kokkos::View<double*>("x", rows));
  const auto given = on_host(x);
  const auto expected = Kokkos::create_mirror(x);
  const Kokkos::View<double**, Kokkos::HostSpace> as_rows(given.data(), rows, 1);
  vb::Model(MODELS "wide.onnx")(vb::in(as_rows), vb::out(expected));
  for (const auto run : {&run_wide, &run_in_batches}) {
    const Kokkos::View<double*> y("y", rows);
    run(x, y);
    EXPECT_TRUE(have_same_bits(y, expected));
  }
}

TEST(InAKernel, TheJacobianHasTheTangentsBits) {
  const vb::Model tangent = vb::Model(MODELS "cell.onnx").tangent();
  for (const bool in_team : {false, true}) {
    const Fields f;
    const Kokkos::View<double***> slopes("slopes", rows, 9, 12);
    run_jacobian(f, slopes, in_team);
    f.expect_bits_of("cell.onnx");
    const auto expected = Kokkos::create_mirror(slopes);
    for (int column = 0; column < 12; ++column) {
      const auto dx = Kokkos::create_mirror(f.x);
      const auto dgrid = Kokkos::create_mirror(f.grid);
      const auto dnext = Kokkos::create_mirror(f.next);
      for (int i = 0; i < rows && column < 11; ++i) {
        (column < 3 ? dx(i, column) : dgrid(i, (column - 3) / 4, (column - 3) % 4)) = 1;
      }
      tangent(vb::in(on_host(f.x)), vb::in(on_host(f.grid)), dt, vb::in(dx), vb::in(dgrid),
              column == 11 ? 1.0 : 0.0, vb::out(dnext), vb::out(subview(expected, ALL, 8, column)));
      for (int i = 0; i < rows; ++i) {
        for (int at = 0; at < 8; ++at) expected(i, at, column) = dnext(i, at / 4, at % 4);
      }
    }
    EXPECT_TRUE(have_same_bits(slopes, expected));
  }
}

TEST(InAKernel, LoadsRetrainedWeights) {
  with_subviews(Cell(MODELS "cell_retrained.onnx")).expect_bits_of("cell_retrained.onnx");
}

TEST(InAKernel, RefusesAnotherArchitectureAndAMissingFile) {
  for (const std::string file : {"cell_with_tanh.onnx", "wide.onnx", "missing.onnx"}) {
    try {
      const Cell net(MODELS + file);
      ADD_FAILURE() << file;
    } catch (const vb::ConversionError& error) {
      const std::string text = error.what();
      EXPECT_EQ(text.find(MODELS + file), 0U) << text;
      EXPECT_EQ(text.find("expected the architecture") == std::string::npos, file[0] == 'm')
          << text;
    }
  }
}

TEST(InAKernel, TheCallersRoundingChangesNoBitAndIsKept) {
  const OnHost net;
  const double x[3] = {0.1, -0.2, 0.3};
  const float grid[8] = {0.7F, 0.1F, -0.3F};
  const auto call = [&](int rounding) {
    float next[8];
    float total = 0;
    std::fesetround(rounding);
    net(x, grid, 1, next, total);
    const volatile float tiny = 1e-20F;
    const volatile float sum = 1 + tiny;
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(sum > 1, rounding == FE_UPWARD);
    return std::make_pair(next[0], total);
  };
  EXPECT_EQ(call(FE_UPWARD), call(FE_TONEAREST));
}

TEST(InAKernelDeathTest, AWrongDynamicExtentAborts) {
  const OnHost net;
  const Kokkos::View<float*, Kokkos::HostSpace> x("x", 3);
  const Kokkos::View<float**, Kokkos::HostSpace> grid("grid", 4, 2);
  float next[8];
  float total = 0;
  EXPECT_DEATH(net(x, grid, 1, next, total), "Cell: expected real.3., real.2, 4.*other extents");
}

void run_without_scratch() {
  using HostPolicy = Kokkos::TeamPolicy<Kokkos::DefaultHostExecutionSpace>;
  const Wide::In<Kokkos::HostSpace> net;
  Kokkos::parallel_for(HostPolicy(1, 1), [=](const HostPolicy::member_type& team) {
    float y = 0;
    net(team, 1, y);
  });
}

TEST(InAKernelDeathTest, TooLittleScratchAborts) {
  EXPECT_DEATH(run_without_scratch(), "expected scratch for the network");
}

void run_batch_on_host(int given_rows, int scratch_bytes) {
  using HostPolicy = Kokkos::TeamPolicy<Kokkos::DefaultHostExecutionSpace>;
  const Wide::In<Kokkos::HostSpace> net;
  const Kokkos::View<float*, Kokkos::HostSpace> x("x", given_rows);
  const Kokkos::View<float*, Kokkos::HostSpace> y("y", 3);
  HostPolicy policy(1, 1);
  policy.set_scratch_size(Wide::scratch_level(), Kokkos::PerTeam(scratch_bytes));
  Kokkos::parallel_for(policy, [=](const HostPolicy::member_type& team) { net.batch(team, x, y); });
}

TEST(InAKernelDeathTest, ABatchAbortsWithUnequalRowsOrTooLittleScratch) {
  EXPECT_DEATH(run_batch_on_host(2, Wide::batch_scratch_bytes()), "Wide: .*other extents");
  EXPECT_DEATH(run_batch_on_host(3, 0), "expected scratch for a batch");
}

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
