#pragma once

/// Starts Kokkos, starts or joins Python, and prints what emulator.py computes.
/// `environment` is for SessionOptions, and may be empty.
void run_job(const char* environment);
