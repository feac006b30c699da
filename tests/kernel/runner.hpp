// Runs a generated network on the rows in a file, in each way that it can be called.
//
// Files hold doubles: all the rows of one argument, and then those of the next.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <fstream>
#include <string>
#include <utility>
#include <viewbridge/kernel.hpp>

namespace runner {

using Policy = Kokkos::TeamPolicy<>;
using viewbridge::kernel::List;
using viewbridge::kernel::Port;

template <std::size_t position, class Described>
struct Field;

template <std::size_t position, bool is_written, class Number, int... extents>
struct Field<position, Port<is_written, Number, extents...>> {
  static constexpr int count = (extents * ... * 1);
  Kokkos::View<Number**> all;

  void fill(int rows, std::istream& file) {
    all = Kokkos::View<Number**>("field", rows, count);
    if (is_written) return;
    const auto mirror = Kokkos::create_mirror_view(all);
    for (int at = 0; at < rows * count; ++at) {
      double value = 0;
      file.read(reinterpret_cast<char*>(&value), sizeof(value));
      mirror(at / count, at % count) = static_cast<Number>(value);
    }
    Kokkos::deep_copy(all, mirror);
  }

  void save(std::ostream& file) const {
    const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), all);
    for (int at = 0; is_written && at < static_cast<int>(all.size()); ++at) {
      const auto value = static_cast<double>(mirror(at / count, at % count));
      file.write(reinterpret_cast<const char*>(&value), sizeof(value));
    }
  }
};

struct InBatches {};
using BatchPolicy = Kokkos::TeamPolicy<InBatches>;

template <class Net, bool has_jacobian, class... Fields>
struct Kernel : Fields... {
  Net net;

  template <class... Team>
  KOKKOS_FUNCTION void call(int row, const Team&... team) const {
    if constexpr (has_jacobian) {
      net.jacobian(team..., Kokkos::subview(Fields::all, row, Kokkos::ALL)...);
    } else {
      net(team..., Kokkos::subview(Fields::all, row, Kokkos::ALL)...);
    }
  }

  KOKKOS_FUNCTION void operator()(int row) const {
    if constexpr (has_jacobian ? Net::jacobian_fits_a_thread : Net::fits_a_thread) call(row);
  }
  KOKKOS_FUNCTION void operator()(const Policy::member_type& team) const {
    call(team.league_rank(), team);
  }

  /// One team takes all the rows.
  KOKKOS_FUNCTION void operator()(InBatches /*tag*/, const Policy::member_type& team) const {
    if constexpr (!has_jacobian) net.batch(team, Fields::all...);
  }

  template <class Way>
  void run(const std::string& name, int rows, const char* suffix, const Way& policy) {
    std::ifstream inputs(name + ".in", std::ios::binary);
    (Fields::fill(rows, inputs), ...);
    Kokkos::parallel_for(policy, *this);
    std::ofstream outputs(name + (has_jacobian ? ".jacobian" : ".value") + suffix,
                          std::ios::binary);
    (Fields::save(outputs), ...);
  }

  void run_each_way(const std::string& name, int rows) {
    if (has_jacobian ? Net::jacobian_fits_a_thread : Net::fits_a_thread) {
      run(name, rows, ".thread", Kokkos::RangePolicy<>(0, rows));
    }
    const int threads = std::min(Kokkos::DefaultExecutionSpace().concurrency(), 64);
    Policy teams(rows, threads);
    teams.set_scratch_size(
        has_jacobian ? Net::jacobian_scratch_level() : Net::scratch_level(),
        Kokkos::PerTeam(has_jacobian ? Net::jacobian_scratch_bytes() : Net::scratch_bytes()));
    run(name, rows, ".team", teams);
    if constexpr (!has_jacobian) {
      BatchPolicy one_team(1, threads);
      one_team.set_scratch_size(Net::scratch_level(), Kokkos::PerTeam(Net::batch_scratch_bytes()));
      run(name, rows, ".batch", one_team);
    }
  }
};

template <class Net, bool has_jacobian, class... Ports, std::size_t... positions>
void run_with(const std::string& name, int rows, List<Ports...> /*ports*/,
              std::index_sequence<positions...> /*positions*/) {
  Kernel<Net, has_jacobian, Field<positions, Ports>...> kernel;
  kernel.run_each_way(name, rows);
}

template <class Net, bool has_jacobian, class... Ports>
void run_with(const std::string& name, int rows, List<Ports...> ports) {
  run_with<Net, has_jacobian>(name, rows, ports, std::index_sequence_for<Ports...>());
}

template <bool has_jacobian, class Network, class Space>
void run(const viewbridge::KernelModel<Network, Space>& /*net*/, int rows) {
  using Net = viewbridge::KernelModel<Network, Space>;
  run_with<Net, false>(Network::name, rows, typename Network::Value::Ports());
  if constexpr (has_jacobian)
    run_with<Net, true>(Network::name, rows, typename Network::Jacobian::Ports());
}

}  // namespace runner
