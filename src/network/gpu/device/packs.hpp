// The values of one element in a few adjacent rows, which a thread holds in registers.
//
// This folder is the text of the kernels, in the dialect that CUDA and HIP share. The writer puts
// the tile's constants before it, and the stages after it. Threads meet only at barriers, so
// nothing depends on the size of a warp.
#pragma once

#define VIEWBRIDGE_DEVICE __device__ __forceinline__

namespace viewbridge::network::device {

using Integer = long long;

template <class Number, int lanes>
struct alignas(sizeof(Number) * lanes < 16 ? sizeof(Number) * lanes : 16) Pack {
  Number lane[lanes];
};

template <class Number>
VIEWBRIDGE_DEVICE constexpr Number lesser(Number a, Number b) {
  return a < b ? a : b;
}

template <int lanes, class Lane>
VIEWBRIDGE_DEVICE auto pack_of(const Lane& lane) {
  Pack<decltype(lane(0)), lanes> pack;
#pragma unroll
  for (int which = 0; which < lanes; ++which) pack.lane[which] = lane(which);
  return pack;
}

template <int lanes, class Number>
VIEWBRIDGE_DEVICE Pack<Number, lanes> repeat(Number value) {
  return pack_of<lanes>([=](int) { return value; });
}

template <Function function, class Real>
__device__ __attribute__((noinline)) Real apply_by_call(Real a, Real b) {
  return math::apply<function>(a, b, b);
}

template <Function function, class Real>
VIEWBRIDGE_DEVICE Real apply_once(Real a, Real b, Real c) {
  // Dozens of copies of these would take seconds to compile.
  if constexpr (function == Function::sin || function == Function::cos ||
                function == Function::pow || function == Function::remainder) {
    return apply_by_call<function>(a, b);
  } else {
    return math::apply<function>(a, b, c);
  }
}

template <Function function>
VIEWBRIDGE_DEVICE Integer apply_once(Integer a, Integer b, Integer c) {
  return math::apply_to_integers(function, a, b, c);
}

template <int function, class Number, int lanes>
VIEWBRIDGE_DEVICE Pack<Number, lanes> apply(Pack<Number, lanes> a, Pack<Number, lanes> b,
                                            Pack<Number, lanes> c) {
  return pack_of<lanes>([&](int which) {
    return apply_once<static_cast<Function>(function)>(a.lane[which], b.lane[which], c.lane[which]);
  });
}

/// maximum(x, +0), in one instruction where there is one that keeps a NaN and never gives -0.
template <int lanes>
VIEWBRIDGE_DEVICE Pack<float, lanes> rectify(Pack<float, lanes> x) {
  return pack_of<lanes>([&](int which) {
#if __CUDA_ARCH__ >= 800
    float result;
    asm("max.NaN.f32 %0, %1, 0f00000000;" : "=f"(result) : "f"(x.lane[which]));
    return result;
#else
    return math::maximum(x.lane[which], 0.0F);
#endif
  });
}

template <class To, class From, int lanes>
VIEWBRIDGE_DEVICE Pack<To, lanes> convert(Pack<From, lanes> x) {
  return pack_of<lanes>([&](int which) { return math::convert<To>(x.lane[which]); });
}

/// Combines `term(k)` from the first k to the last, and shows each partial result to `keep`.
template <int function, unsigned depth, class Term, class Keep>
VIEWBRIDGE_DEVICE auto accumulate(const Term& term, const Keep& keep) {
  auto total = term(0);
  keep(0, total);
  const auto take = [&](unsigned k, decltype(total) next) {
    total = apply<function>(total, next, next);
    keep(k, total);
  };
  // The chain is serial, so the next few terms are read while these are combined.
  constexpr unsigned batch = sizeof(total) <= 8 ? 16 : 4;
  constexpr unsigned end = 1 + (depth - 1) / batch * batch;
  if constexpr (end > 1) {
    decltype(total) terms[batch];
#pragma unroll
    for (unsigned at = 0; at < batch; ++at) terms[at] = term(1 + at);
#pragma unroll 1
    for (unsigned first = 1; first + batch < end; first += batch) {
#pragma unroll
      for (unsigned at = 0; at < batch; ++at) {
        const auto later = term(first + batch + at);
        take(first + at, terms[at]);
        terms[at] = later;
      }
    }
#pragma unroll
    for (unsigned at = 0; at < batch; ++at) take(end - batch + at, terms[at]);
  }
#pragma unroll
  for (unsigned k = end; k < depth; ++k) take(k, term(k));
  return total;
}

template <unsigned depth, class Real, int lanes, class Left, class Right>
VIEWBRIDGE_DEVICE Pack<Real, lanes> add_products(Pack<Real, lanes> sum, const Left& left,
                                                 const Right& right) {
#pragma unroll 8
  for (unsigned k = 0; k < depth; ++k) {
    const Pack<Real, lanes> a = left(k);
    const Pack<Real, lanes> b = right(k);
    sum = pack_of<lanes>([&](int at) { return math::fma(a.lane[at], b.lane[at], sum.lane[at]); });
  }
  return sum;
}

}  // namespace viewbridge::network::device
