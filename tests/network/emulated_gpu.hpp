// Lets a host compiler build a network's kernel, and runs its blocks with a fibre for each thread.
//
// Each thread runs alone from one barrier to the next, upwards in one block and downwards in the
// next, so a missing barrier gives wrong results. Shared memory starts as NaNs.
#pragma once

#include <ucontext.h>

// NOLINTBEGIN
#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __ldg(address) (*(address))
#define shared_memory (*shared_pointer)

inline struct {
  unsigned x;
} threadIdx, blockIdx;

namespace emulated {

struct Fibre {
  ucontext_t context;
  bool has_ended;
  char stack[1 << 17];
};

inline Fibre fibres[512];
inline ucontext_t scheduler;
inline void (*body)();

inline void start_thread() {
  body();
  fibres[threadIdx.x].has_ended = true;
}

/// Gives false if some threads ended while others waited at a barrier.
inline bool run_block(unsigned threads) {
  for (Fibre* fibre = fibres; fibre != fibres + threads; ++fibre) {
    getcontext(&fibre->context);
    fibre->context.uc_stack = {fibre->stack, 0, sizeof(fibre->stack)};
    fibre->context.uc_link = &scheduler;
    fibre->has_ended = false;
    makecontext(&fibre->context, &start_thread, 0);
  }
  unsigned ended = 0;
  while (ended == 0) {
    for (unsigned turn = 0; turn < threads; ++turn) {
      threadIdx.x = blockIdx.x % 2 == 0 ? turn : threads - 1 - turn;
      swapcontext(&scheduler, &fibres[threadIdx.x].context);
      ended += fibres[threadIdx.x].has_ended;
    }
  }
  return ended == threads;
}

template <auto kernel, class Launch, class Fields>
bool run(const Launch* launch, const Fields* fields, unsigned blocks, unsigned threads,
         char* shared, unsigned shared_bytes) {
  static const Launch* current_launch;
  static const Fields* current_fields;
  current_launch = launch;
  current_fields = fields;
  body = [] { kernel(*current_launch, *current_fields); };
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    __builtin_memset(shared, 0xFF, shared_bytes);
    if (!run_block(threads)) return false;
  }
  return true;
}

}  // namespace emulated

inline void __syncthreads() {
  swapcontext(&emulated::fibres[threadIdx.x].context, &emulated::scheduler);
}
// NOLINTEND
