#pragma once

#include <Kokkos_Core.hpp>

namespace viewbridge::kernel {

/// The weights that one instruction of a GPU loads.
template <class Real>
struct alignas(16) Packet {
  static constexpr int size = 16 / sizeof(Real);
  Real values[size];
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Packet<Real> packet_at(const Real* first) {
  return *reinterpret_cast<const Packet<Real>*>(first);
}

}  // namespace viewbridge::kernel
