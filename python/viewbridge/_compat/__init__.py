"""pykokkos-base's interface, which the `kokkos` module presents."""
