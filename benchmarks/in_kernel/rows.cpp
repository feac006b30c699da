// Nanoseconds for a row inside a kernel, and for a row of vb::Model. in_kernel.py runs this.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>
#include <string>
#include <viewbridge/kokkos.hpp>

#include "Column.hpp"
#include "Pointwise.hpp"

namespace {

namespace vb = viewbridge;
using Policy = Kokkos::TeamPolicy<>;

constexpr bool is_on_host =
    Kokkos::SpaceAccessibility<Kokkos::HostSpace, Kokkos::View<float*>::memory_space>::accessible;

/// The least of many turns of about a millisecond.
template <class Run>
double nanoseconds(int rows, const Run& run) {
  const auto seconds = [&](int calls) {
    const Kokkos::Timer timer;
    for (int call = 0; call < calls; ++call) run();
    Kokkos::fence();
    return timer.seconds() / calls;
  };
  seconds(1);
  double least = seconds(1);
  const int calls = 1 + static_cast<int>(1e-3 / least);
  for (const Kokkos::Timer all; all.seconds() < 0.2;) least = std::min(least, seconds(calls));
  return 1e9 * least / rows;
}

/// Different in every row, so that no branch on an activation can be predicted.
template <class Rows>
Rows random_rows(int rows, int width) {
  const Rows x("x", rows, width);
  const auto mirror = Kokkos::create_mirror_view(x);
  std::mt19937 engine(0);
  std::normal_distribution<float> normal;
  std::generate_n(mirror.data(), mirror.span(), [&] { return normal(engine); });
  Kokkos::deep_copy(x, mirror);
  return x;
}

}  // namespace

template <class Net, class Rows>
double in_threads(const Net& net, const Rows& x, const Rows& y) {
  const auto row = KOKKOS_LAMBDA(int i) {
    net(Kokkos::subview(x, i, Kokkos::ALL), Kokkos::subview(y, i, Kokkos::ALL));
  };
  return nanoseconds(x.extent_int(0), [&] { Kokkos::parallel_for(x.extent(0), row); });
}

template <class Net, class Rows>
double in_teams(const Net& net, const Rows& x, const Rows& y) {
  const auto row = KOKKOS_LAMBDA(const Policy::member_type& team) {
    const int i = team.league_rank();
    net(team, Kokkos::subview(x, i, Kokkos::ALL), Kokkos::subview(y, i, Kokkos::ALL));
  };
  const auto time = [&](int threads) {
    Policy policy(x.extent_int(0), threads);
    policy.set_scratch_size(Net::scratch_level(), Kokkos::PerTeam(Net::scratch_bytes()));
    return nanoseconds(x.extent_int(0), [&] { Kokkos::parallel_for(policy, row); });
  };
  return is_on_host ? time(1) : std::min(time(32), time(64));
}

template <class Net, class Rows>
double in_batches(const Net& net, const Rows& x, const Rows& y) {
  const int rows = x.extent_int(0);
  const auto batch = KOKKOS_LAMBDA(const Policy::member_type& team) {
    const int first = team.league_rank() * Net::batch_rows();
    const int end = first + Net::batch_rows();
    const auto mine = Kokkos::make_pair(first, end < rows ? end : rows);
    net.batch(team, Kokkos::subview(x, mine, Kokkos::ALL), Kokkos::subview(y, mine, Kokkos::ALL));
  };
  Policy policy((rows + Net::batch_rows() - 1) / Net::batch_rows(), is_on_host ? 1 : 128);
  policy.set_scratch_size(Net::scratch_level(), Kokkos::PerTeam(Net::batch_scratch_bytes()));
  return nanoseconds(rows, [&] { Kokkos::parallel_for(policy, batch); });
}

template <class Net>
void compare(const char* name, int inputs, int outputs, int rows) {
  // Each has the layout that suits it: neighbouring threads read neighbouring numbers.
  using ForThreads = Kokkos::View<float**>;
  using ForTeams = Kokkos::View<float**, Kokkos::LayoutRight>;
  const Net net;
  const auto x = random_rows<ForTeams>(rows, inputs);
  const ForTeams y("y", rows, outputs);
  const double thread =
      in_threads(net, random_rows<ForThreads>(rows, inputs), ForThreads("y", rows, outputs));
  const double team = in_teams(net, x, y);
  const double batch = in_batches(net, x, y);
  const vb::Model model(std::string(name) + ".onnx");
  const Kokkos::DefaultExecutionSpace instance;
  const double whole = nanoseconds(rows, [&] { model(instance, vb::in(x), vb::out(y)); });
  std::printf("%s %s %d %g %g %g %g\n", is_on_host ? "CPU" : "GPU", name, rows, thread, team, batch,
              whole);
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  compare<Pointwise>("pointwise", 8, 4, is_on_host ? 1536 : 16384);
  compare<Column>("column", 61, 148, 1536);
  if (is_on_host) return 0;
  compare<Pointwise>("pointwise", 8, 4, 1 << 20);
  compare<Column>("column", 61, 148, 21600);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
