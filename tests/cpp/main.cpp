#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <viewbridge/viewbridge.hpp>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const viewbridge::Session python;
  return RUN_ALL_TESTS();
}
