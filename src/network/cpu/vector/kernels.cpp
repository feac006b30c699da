#include "network/cpu/kernels.hpp"

#include "network/cpu/vector/moves.hpp"
#include "network/cpu/vector/pointwise.hpp"
#include "network/cpu/vector/products.hpp"
#include "network/cpu/vector/reduce.hpp"

namespace viewbridge::network::cpu {

template <>
const Kernels& kernels_of_width<VIEWBRIDGE_VECTOR_BYTES>() {
  static constexpr Kernels kernels{
      VIEWBRIDGE_VECTOR_BYTES,
      panel_size,
      {{run_pointwise<float>, run_copy<float>, run_reduce<float>, run_product<float>,
        run_layer<float>},
       {run_pointwise<double>, run_copy<double>, run_reduce<double>, run_product<double>,
        run_layer<double>},
       {run_pointwise<Index>, run_copy<Index>, run_reduce<Index>, nullptr, nullptr}},
      {{RealMove<float, float>::run, RealMove<float, double>::run},
       {RealMove<double, float>::run, RealMove<double, double>::run}}};
  return kernels;
}

}  // namespace viewbridge::network::cpu
