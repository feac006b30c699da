/* The part of a host that has OpenMP, in steps for tests/cpp/plugin_loader.cpp. */
#define _GNU_SOURCE
#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;

static void report(void) {
  omp_sched_t schedule;
  int chunk = 0;
  omp_get_schedule(&schedule, &chunk);
  printf("threads %d, dynamic %d, levels %d, schedule %u %d\n", omp_get_max_threads(),
         omp_get_dynamic(), omp_get_max_active_levels(), (unsigned)schedule, chunk);
#pragma omp parallel for ordered schedule(static, 1)
  for (int thread = 0; thread < omp_get_max_threads(); ++thread) {
    const volatile double tiny = 1e-310;
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
#pragma omp ordered
    printf("traps %d, rounding %d, denormals %d, CPUs %d\n", fegetexcept(), fegetround(),
           tiny * 2 > 0, CPU_COUNT(&cpus));
  }
  fflush(stdout);
}

/* A number sets the size of the team. */
void run_step(const char* step) {
  if (strcmp(step, "report") == 0) {
    report();
  } else if (strcmp(step, "round_up") == 0) {
    fesetround(FE_UPWARD);
  } else if (strcmp(step, "trap_here") == 0) {
    feenableexcept(traps);
  } else if (strcmp(step, "trap_everywhere") == 0) {
#pragma omp parallel
    feenableexcept(traps);
  } else if (strcmp(step, "trap_in_workers") == 0) {
#pragma omp parallel
    if (omp_get_thread_num() != 0) feenableexcept(traps);
  } else {
    omp_set_num_threads((int)strtol(step, NULL, 10));
  }
}
