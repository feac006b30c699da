#include "job.hpp"

int main(int argc, char** argv) { run_job(argc > 1 ? argv[1] : ""); }
