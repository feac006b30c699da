// Each case must fail to compile with exactly one error, which is ours.
#include <vector>
#include <viewbridge/viewbridge.hpp>

struct Particle {
  double mass;
  int kind;
};

void call(const viewbridge::Function& function) {
#if defined(UNSUPPORTED_ELEMENT)
  function(Kokkos::View<Particle*>());
#elif defined(UNSUPPORTED_ARGUMENT)
  function(std::vector<bool>());
#elif defined(UNSUPPORTED_RESULT)
  function.call<Kokkos::View<double*, Kokkos::MemoryTraits<Kokkos::Unmanaged>>>();
#endif
}
