// OpenBLAS stops its threads at exit and before a fork, and hangs if a routine is using them.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <viewbridge/process/gate.hpp>

namespace viewbridge::linalg::cpu {

using LapackGate = detail::Gate<struct Lapack>;

/// The child of a fork looks its routines up again, since it may get another LAPACK.
inline int lapack_forks = 0;

/// For work that runs without the caller's lock.
template <class Work>
void run_as_lapack_user(const Work& work) {
  for (;; usleep(1000)) {
    if (const LapackGate gate; gate.admits()) return work();
  }
}

/// Call it once LAPACK is loaded: the handlers that are registered last run first.
inline void wait_for_lapack_users_at_fork_and_exit() {
  [[maybe_unused]] static const int once = [] {
    LapackGate::open();
    pthread_atfork([] { LapackGate::close(LONG_MAX); }, &LapackGate::open,
                   [] {
                     ++lapack_forks;
                     LapackGate::open();
                   });
    return std::atexit([] {
      LapackGate::close(LONG_MAX);
      LapackGate::open();
    });
  }();
}

}  // namespace viewbridge::linalg::cpu
