// Which side is being compiled, and the flags that would change a network's bits.
#pragma once

#include <Kokkos_Core.hpp>

// A CPU's loops are in the library, which has them for each instruction set. Everything else gets
// plain loops. The tests define this themselves, to run those on a CPU.
#if !defined(VIEWBRIDGE_PLAIN_LOOPS) &&                                                            \
    (defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__) || \
     defined(KOKKOS_ENABLE_OPENMPTARGET) || defined(KOKKOS_ENABLE_OPENACC))
#define VIEWBRIDGE_PLAIN_LOOPS
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define VIEWBRIDGE_PRAGMA(text) _Pragma(#text)
#define VIEWBRIDGE_UNROLL_BY(count) VIEWBRIDGE_PRAGMA(unroll count)
#else
#define VIEWBRIDGE_UNROLL_BY(count)
#endif

#ifndef VIEWBRIDGE_ALLOW_OTHER_BITS
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error \
    "viewbridge: -ffast-math, -Ofast and their parts change a network's bits. Add -fno-fast-math for this file, or define VIEWBRIDGE_ALLOW_OTHER_BITS."
#elif defined(__INTEL_LLVM_COMPILER) && defined(__SYCL_DEVICE_ONLY__) && defined(__NO_MATH_ERRNO__)
// That is the only macro by which its default, -fp-model=fast, shows.
#error \
    "viewbridge: icpx's default arithmetic changes a network's bits on a device. Add -fp-model=precise for this file, with no -fno-math-errno, or define VIEWBRIDGE_ALLOW_OTHER_BITS."
#elif __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ == -1
#error \
    "viewbridge: x87 arithmetic changes a network's bits. Use -mfpmath=sse, or define VIEWBRIDGE_ALLOW_OTHER_BITS."
#endif
static_assert(sizeof(decltype(1.0)) == sizeof(double),
              "viewbridge: -fsingle-precision-constant changes a network's bits. Leave it out for "
              "this file, or define VIEWBRIDGE_ALLOW_OTHER_BITS.");
#endif

#if defined(__NVCC__) && defined(__CUDA_ARCH__) && !defined(VIEWBRIDGE_ALLOW_OTHER_BITS)

// nvcc has no macro for --use_fast_math or --ftz. Its optimizer answers this question, and the
// assembler then prints the message, as an instruction that it does not know.
extern "C" __device__ int __nvvm_reflect(const char*);
#define VIEWBRIDGE_REQUIRE_DENORMALS()                                              \
  if (__nvvm_reflect("__CUDA_FTZ"))                                                 \
  asm volatile(                                                                     \
      "viewbridge__use_fast_math_and_ftz_change_the_bits__add_ftz_false_or_define_" \
      "VIEWBRIDGE_ALLOW_OTHER_BITS;")

#else
#define VIEWBRIDGE_REQUIRE_DENORMALS()
#endif
