#pragma once

// Marks state that belongs to one executable or shared library. Without it the loader would merge
// the state of two extension modules that each have their own Kokkos.
#define VIEWBRIDGE_LOCAL __attribute__((visibility("hidden")))

// Marks code that only builds an error, which saves compile time. Never mark what a host calls on
// its way to a kernel: the compiler would take that path for cold too.
#define VIEWBRIDGE_COLD __attribute__((cold))
