#include <cstdio>
#include <exception>

#include "job.hpp"

int main(int argc, char** argv) try {
  run_job(argc > 1 ? argv[1] : "");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
