# Every page has one place here, or `make docs` fails.
root: README
subtrees:
  - caption: Tutorial
    entries:
      - file: docs/first-call
      - file: docs/fortran
      - file: docs/c
      - file: docs/plain-cpp
      - file: docs/life-cycle
      - file: docs/column-physics
      - file: docs/molecular-dynamics
  - caption: Guides
    entries:
      - file: docs/choosing
      - file: docs/models
      - file: docs/python
      - file: docs/hosts
      - file: docs/checks
      - file: docs/streams
      - file: docs/graphs
      - file: docs/recording
      - file: docs/emulators
      - file: docs/exporting
      - file: docs/exported-models
      - file: docs/gpu-models
      - file: docs/amd-intel
      - file: docs/in-a-kernel
      - file: docs/derivatives
      - file: docs/building
      - file: docs/clusters
      - file: docs/lifetimes
      - file: docs/profiling
      - file: docs/tools
      - file: docs/cpp
      - file: docs/c-api
      - file: docs/bindings
      - file: docs/arrays
      - file: docs/linalg
      - file: docs/small-matrices
      - file: docs/ftorch
      - file: docs/pykokkos-base
  - caption: Reference
    entries:
      - file: docs/reference/cpp
      - file: docs/reference/c
      - file: docs/reference/fortran
      - file: docs/reference/python
      - file: docs/reference/linalg
      - file: docs/reference/tools
      - file: docs/reference/kokkos
      - file: docs/reference/command-line
      - file: docs/reference/environment
      - file: docs/limits
      - file: docs/reference/interoperability
      - file: docs/reference/formats
      - file: docs/recording-format
      - file: CHANGELOG
  - caption: How it works
    entries:
      - file: docs/architecture
      - file: docs/same-bits
      - file: docs/performance
      - file: docs/tested
      - file: CONTRIBUTING
