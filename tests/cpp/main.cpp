#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <exception>
#include <viewbridge/viewbridge.hpp>

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const viewbridge::Session python;
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
