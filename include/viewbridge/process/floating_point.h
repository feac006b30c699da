/* A thread's floating-point state, for C and C++. Every call saves and restores it, and
 * <fenv.h> would be a large part of a call on x86-64. */
#ifndef VIEWBRIDGE_DETAIL_FLOATING_POINT_H
#define VIEWBRIDGE_DETAIL_FLOATING_POINT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__

struct vb_detail_float_state {
  uint32_t sse;
  uint16_t x87_control;
  uint16_t x87_status;
};

enum { VB_DETAIL_X87_BITS = 0x3f, VB_DETAIL_SSE_MASKS = 0x1f80, VB_DETAIL_SSE_FLUSHES = 0x8040 };

static inline bool vb_detail_has_traps(const struct vb_detail_float_state* state) {
  return ((state->sse >> 7) & state->x87_control & VB_DETAIL_X87_BITS) != VB_DETAIL_X87_BITS;
}

/* The x87 flags are slow to read, and only a trap can make much of them. */
static inline void vb_detail_save_floats(struct vb_detail_float_state* state) {
  __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(state->sse), "=m"(state->x87_control));
  state->x87_status = 0;
  if (vb_detail_has_traps(state)) __asm__ volatile("fnstsw %0" : "=m"(state->x87_status));
}

__attribute__((cold, noinline, unused)) static void vb_detail_restore_x87(
    const struct vb_detail_float_state* state) {
  uint16_t environment[14];
  __asm__ volatile("fnstenv %0" : "=m"(environment));
  environment[0] = state->x87_control;
  environment[2] = (uint16_t)((environment[2] & 0x7f00) | (state->x87_status & 0xff));
  __asm__ volatile("fldenv %0" : : "m"(environment));
}

static inline void vb_detail_restore_floats(const struct vb_detail_float_state* state) {
  uint16_t x87_control = 0;
  __asm__ volatile("ldmxcsr %1\n\tfnstcw %0" : "=m"(x87_control) : "m"(state->sse));
  if (x87_control != state->x87_control) vb_detail_restore_x87(state);
}

static inline void vb_detail_mask_traps(const struct vb_detail_float_state* state) {
  struct vb_detail_float_state masked = *state;
  masked.sse |= VB_DETAIL_SSE_MASKS;
  masked.x87_control |= VB_DETAIL_X87_BITS;
  vb_detail_restore_floats(&masked);
}

/* Intel's compilers and -Ofast start a program with denormals flushed. Traps are masked by now. */
static inline void vb_detail_keep_denormals(const struct vb_detail_float_state* state) {
  if ((state->sse & VB_DETAIL_SSE_FLUSHES) == 0) return;
  const uint32_t sse = (state->sse | VB_DETAIL_SSE_MASKS) & ~(uint32_t)VB_DETAIL_SSE_FLUSHES;
  __asm__ volatile("ldmxcsr %0" : : "m"(sse));
}

#else

#include <fenv.h>

struct vb_detail_float_state {
  fenv_t environment;
  int traps;
};

static inline void vb_detail_save_floats(struct vb_detail_float_state* state) {
  fegetenv(&state->environment);
  state->traps = fegetexcept();
}

static inline bool vb_detail_has_traps(const struct vb_detail_float_state* state) {
  return state->traps > 0;
}

static inline void vb_detail_restore_floats(const struct vb_detail_float_state* state) {
  fesetenv(&state->environment);
}

static inline void vb_detail_mask_traps(const struct vb_detail_float_state* state) {
  fedisableexcept(state->traps);
}

static inline void vb_detail_keep_denormals(const struct vb_detail_float_state* state) {
  (void)state;
#ifdef __aarch64__
  const uint64_t flushes = 1U << 24;
  uint64_t control = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  if ((control & flushes) != 0) __asm__ volatile("msr fpcr, %0" : : "r"(control & ~flushes));
#endif
}

#endif

#endif /* VIEWBRIDGE_DETAIL_FLOATING_POINT_H */
