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

  void run(const std::string& name, int rows, bool in_team) {
    if (!in_team && !(has_jacobian ? Net::jacobian_fits_a_thread : Net::fits_a_thread)) return;
    std::ifstream inputs(name + ".in", std::ios::binary);
    (Fields::fill(rows, inputs), ...);
    if (in_team) {
      const int threads = std::min(Kokkos::DefaultExecutionSpace().concurrency(), 64);
      Policy policy(rows, threads);
      policy.set_scratch_size(
          has_jacobian ? Net::jacobian_scratch_level() : Net::scratch_level(),
          Kokkos::PerTeam(has_jacobian ? Net::jacobian_scratch_bytes() : Net::scratch_bytes()));
      Kokkos::parallel_for(policy, *this);
    } else {
      Kokkos::parallel_for(Kokkos::RangePolicy<>(0, rows), *this);
    }
    std::ofstream outputs(
        name + (has_jacobian ? ".jacobian" : ".value") + (in_team ? ".team" : ".thread"),
        std::ios::binary);
    (Fields::save(outputs), ...);
  }
};

template <class Net, bool has_jacobian, class... Ports, std::size_t... positions>
void run_with(const std::string& name, int rows, List<Ports...> /*ports*/,
              std::index_sequence<positions...> /*positions*/) {
  Kernel<Net, has_jacobian, Field<positions, Ports>...> kernel;
  for (const bool in_team : {false, true}) kernel.run(name, rows, in_team);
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
