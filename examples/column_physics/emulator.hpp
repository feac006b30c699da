// All of the host's code that touches viewbridge.
#pragma once

#include <viewbridge/viewbridge.hpp>

#include "network.hpp"

#ifdef WITH_MPI
#include <viewbridge/mpi.hpp>
inline auto to_python(const Ranks& ranks) { return viewbridge::to_mpi4py(ranks.communicator); }
#else
inline auto to_python(const Ranks& /*ranks*/) { return nullptr; }
#endif

namespace vb = viewbridge;

template <class Scalar, int Width>
struct viewbridge::PackTraits<Pack<Scalar, Width>> {
  using scalar_type = Scalar;
  static constexpr bool has_own_axis = false;
};

struct Emulator {
  Emulator(const char* model, const Weights& weights, const Ranks& ranks)
      : step(vb::Function("physics", model).call<vb::Object>(weights, to_python(ranks)), "step") {}

  void run(const Atmosphere& air) const {
    const auto real = [](const auto& field) { return vb::unpadded(field, levels); };
    step(vb::in(real(air.temperature)), vb::in(real(air.tracer(vapour))),
         vb::in(real(air.tracer(cloud))), vb::named("heating", vb::out(real(air.heating))),
         vb::named("moistening", vb::out(real(air.moistening))));
  }

  vb::Session python;
  vb::Function step;
};
