// One row has no other rows beside it, so here each lane of a vector holds another of its sums.
#include "network/header/row_loops.hpp"

#include <utility>

#include "network/cpu/vector/functions.hpp"
#include "network/cpu/vector/vectors.hpp"

namespace viewbridge::network::header {
namespace {

using cpu::load;
using cpu::store;
using cpu::Vector;
using Mask = std::uint64_t;

/// More than AVX2 has registers for. A large matrix is read faster in whole lines, even so.
constexpr int most_vectors = 20;

template <class Real>
constexpr int lanes_of = static_cast<int>(cpu::vector_lanes<Real>);

/// These two touch nothing past `count` elements.
template <class Real>
VIEWBRIDGE_MATH Vector<Real> load_part(const Real* from, int count) {
  if (count >= lanes_of<Real>) return load<Vector<Real>>(from);
#if VIEWBRIDGE_VECTOR_BYTES == 64
  if constexpr (sizeof(Real) == 4) return _mm512_maskz_loadu_ps((1 << count) - 1, from);
  if constexpr (sizeof(Real) == 8) return _mm512_maskz_loadu_pd((1 << count) - 1, from);
#elif VIEWBRIDGE_VECTOR_BYTES == 32
  const __m256i words = _mm256_set1_epi32(count * static_cast<int>(sizeof(Real) / 4));
  const __m256i is_wanted = _mm256_cmpgt_epi32(words, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  return math::bit_cast<Vector<Real>>(
      _mm256_maskload_ps(reinterpret_cast<const float*>(from), is_wanted));
#else
  Vector<Real> value{};
  for (int lane = 0; lane < count; ++lane) value[lane] = from[lane];
  return value;
#endif
}

/// In halves, since a masked store is slow on some processors and delays the loads after it.
template <class Real>
VIEWBRIDGE_MATH void store_part(Real* to, Vector<Real> value, int count) {
  if (count >= lanes_of<Real>) return store(to, value);
  Real lanes[lanes_of<Real>];
  store(lanes, value);
  int done = 0;
  VIEWBRIDGE_UNROLL
  for (int part = lanes_of<Real> / 2; part > 0; part /= 2) {
    if ((count & part) == 0) continue;
    __builtin_memcpy(to + done, lanes + done, part * sizeof(Real));
    done += part;
  }
}

/// A bit for each lane in which a comparison held.
template <class Real, class Truths>
VIEWBRIDGE_MATH Mask mask_of(Truths truths) {
#if VIEWBRIDGE_VECTOR_BYTES == 64
  if constexpr (sizeof(Real) == 4) return _mm512_movepi32_mask(math::bit_cast<__m512i>(truths));
  return _mm512_movepi64_mask(math::bit_cast<__m512i>(truths));
#elif VIEWBRIDGE_VECTOR_BYTES == 32
  if constexpr (sizeof(Real) == 4) return _mm256_movemask_ps(math::bit_cast<__m256>(truths));
  return _mm256_movemask_pd(math::bit_cast<__m256d>(truths));
#else
  Mask mask = 0;
  for (int lane = 0; lane < lanes_of<Real>; ++lane) mask |= Mask{truths[lane] != 0} << lane;
  return mask;
#endif
}

template <class Real>
__attribute__((noinline)) void map_any(std::int32_t function, const vb_row_operand* operands,
                                       std::int32_t operand_count, void* result,
                                       std::int32_t count) {
  constexpr int lanes = lanes_of<Real>;
  const int whole = count / lanes * lanes;
  alignas(64) Real room[3][VB_ROW_CHUNK + lanes];
  const Real* runs[3] = {};
  for (int which = 0; which < operand_count; ++which) {
    const auto* const first = static_cast<const Real*>(operands[which].first);
    runs[which] = operands[which].is_repeated ? room[which] : first;
    if (operands[which].is_repeated) {
      const auto repeated = math::splat<Vector<Real>>(*first);
      for (int at = 0; at < count; at += lanes) store(room[which] + at, repeated);
    } else if (whole != count) {
      store(room[which], load_part(first + whole, count - whole));
    }
  }
  // It loads three operands, whatever the function.
  const auto apply = [&](const auto& from, Real* to, int length) {
    cpu::apply_to_run<VIEWBRIDGE_VECTOR_BYTES, Real>(static_cast<Function>(function), from[0],
                                                     from[operand_count > 1 ? 1 : 0],
                                                     from[operand_count > 2 ? 2 : 0], to, length);
  };
  auto* const to = static_cast<Real*>(result);
  if (whole != 0) apply(runs, to, whole);
  if (whole == count) return;
  apply(room, room[0], lanes);
  store_part(to + whole, load<Vector<Real>>(room[0]), count - whole);
}

template <class Real>
void map_run(std::int32_t function, const vb_row_operand* operands, std::int32_t operand_count,
             void* result, std::int32_t count) {
  const bool is_relu = static_cast<Function>(function) == Function::maximum &&
                       !operands[0].is_repeated && operands[1].is_repeated;
  if (!is_relu) return map_any<Real>(function, operands, operand_count, result, count);
  const auto* const from = static_cast<const Real*>(operands[0].first);
  auto* const to = static_cast<Real*>(result);
  const auto lowest = math::splat<Vector<Real>>(*static_cast<const Real*>(operands[1].first));
  for (int at = 0; at < count; at += lanes_of<Real>) {
    store_part(to + at, math::maximum(load_part(from + at, count - at), lowest), count - at);
  }
}

/// The sums from `first` that fill `vectors` registers, over the terms that `masks` have a bit for.
/// If `may_refuse`, it gives false and stores nothing where a sum is -0.
template <class Real, int vectors>
bool sum_vectors(const vb_row_layer& layer, int first, const Mask* masks, bool may_refuse) {
  using V = Vector<Real>;
  constexpr int lanes = lanes_of<Real>;
  const int last_count = layer.width - first - (vectors - 1) * lanes;
  const Real* const start = static_cast<const Real*>(layer.start) + first;
  V sums[vectors];
#pragma GCC unroll most_vectors
  for (int v = 0; v < vectors; ++v) {
    sums[v] = load_part(start + v * lanes, v + 1 == vectors ? last_count : lanes);
  }
  const Index stride = layer.stride;
  for (int block = 0; block < layer.depth; block += 64) {
    const Real* const inputs = static_cast<const Real*>(layer.inputs) + block;
    const Real* const matrix = static_cast<const Real*>(layer.matrix) + block * stride + first;
    for (Mask left = masks[block / 64]; left != 0; left &= left - 1) {
      const Index k = __builtin_ctzll(left);
      const V input = math::splat<V>(inputs[k]);
      const Real* const line = matrix + k * stride;
#pragma GCC unroll most_vectors
      for (int v = 0; v < vectors; ++v)
        sums[v] = math::fma(input, load<V>(line + v * lanes), sums[v]);
    }
  }
  const auto negative_zero = math::bits_of(math::splat<V>(-0.0));
  auto is_in_doubt = math::bits_of(sums[0]) == negative_zero;
#pragma GCC unroll most_vectors
  for (int v = 1; v < vectors; ++v) is_in_doubt |= math::bits_of(sums[v]) == negative_zero;
  if (may_refuse && mask_of<Real>(is_in_doubt) != 0) return false;
  Real* const to = static_cast<Real*>(layer.sums) + first;
#pragma GCC unroll most_vectors
  for (int v = 0; v < vectors; ++v) {
    store_part(to + v * lanes, sums[v], v + 1 == vectors ? last_count : lanes);
  }
  return true;
}

template <class Real, int... fewer>
auto sums_of(int vectors, std::integer_sequence<int, fewer...> /*all*/) {
  using Loop = bool (*)(const vb_row_layer&, int, const Mask*, bool);
  static constexpr Loop loops[] = {&sum_vectors<Real, fewer + 1>...};
  return loops[vectors - 1];
}

/// Adding a zero can turn -0 into 0, and changes nothing else. So only a -0 is in doubt.
template <class Real>
void run_layer(const vb_row_layer* layer) {
  constexpr int lanes = lanes_of<Real>;
  const auto* const inputs = static_cast<const Real*>(layer->inputs);
  Mask all[VB_ROW_CHUNK / 64];
  Mask nonzero[VB_ROW_CHUNK / 64];
  for (int block = 0; block < layer->depth; block += 64) {
    const auto terms = static_cast<int>(cpu::least(64, layer->depth - block));
    all[block / 64] = ~Mask{0} >> (64 - terms);
    // A few terms are quicker to add than to test, as are those past the last whole vector.
    Mask zeros = 0;
    for (int k = 0; layer->depth > 16 && k + lanes <= terms; k += lanes) {
      zeros |= mask_of<Real>(load<Vector<Real>>(inputs + block + k) == Vector<Real>{}) << k;
    }
    nonzero[block / 64] = all[block / 64] & ~zeros;
  }
  int first = 0;
  for (int left = (layer->width + lanes - 1) / lanes; left > 0;) {
    const int vectors = left <= most_vectors       ? left
                        : left <= 2 * most_vectors ? (left + 1) / 2
                                                   : most_vectors;
    const auto sum = sums_of<Real>(vectors, std::make_integer_sequence<int, most_vectors>());
    if (!layer->is_finite || !sum(*layer, first, nonzero, true)) sum(*layer, first, all, false);
    first += vectors * lanes;
    left -= vectors;
  }
}

}  // namespace

template <>
const vb_row_loops* row_loops_of_width<VIEWBRIDGE_VECTOR_BYTES>() {
  static constexpr vb_row_loops loops[] = {{map_run<float>, run_layer<float>},
                                           {map_run<double>, run_layer<double>}};
  return loops;
}

}  // namespace viewbridge::network::header
