// All of the host's code that touches viewbridge.
#pragma once

#include <viewbridge/kokkos.hpp>

#include "network.hpp"

#ifdef WITH_MPI
#include <viewbridge/communicator.h>
inline auto to_python(const Ranks& ranks) { return vb_comm(ranks.communicator); }
#else
inline auto to_python(const Ranks& /*ranks*/) { return nullptr; }
#endif

namespace vb = viewbridge;

template <class Scalar, int Width>
struct viewbridge::PackTraits<Pack<Scalar, Width>> {
  using scalar_type = Scalar;
  static constexpr bool has_own_axis = false;
};

inline void set_up_python(const Weights& weights, const Ranks& ranks) {
  vb::Model("physics:network.set_up")(weights, to_python(ranks));
}

/// It is made from a name: "module:function", or an ONNX file.
struct Emulator : vb::Model {
  using Model::Model;

  template <class Air>
  void run(const Air& air) const {
    const auto real = [](const auto& field) { return vb::unpadded(field, levels); };
    const typename decltype(air.heating)::execution_space instance;
    (*this)(instance, vb::in(real(air.temperature)), vb::in(real(air.tracer(vapour))),
            vb::in(real(air.tracer(cloud))), vb::named("heating", vb::out(real(air.heating))),
            vb::named("moistening", vb::out(real(air.moistening))));
  }
};
