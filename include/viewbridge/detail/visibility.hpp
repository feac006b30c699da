#pragma once

// Marks state that belongs to one executable or shared library. Without it the loader would merge
// the state of two extension modules that each have their own Kokkos.
#define VIEWBRIDGE_LOCAL __attribute__((visibility("hidden")))
