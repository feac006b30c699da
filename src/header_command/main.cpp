// The command viewbridge-header, which viewbridge_add_model runs. It needs no Python.
#include <getopt.h>
#include <viewbridge/abi.h>

#include <cstdio>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

#include "files.hpp"

namespace {

constexpr const char* usage = R"(Usage: viewbridge-header FILE.onnx --name NAME [OPTION...]

Writes NAME.hpp, the network as a class to call inside a Kokkos kernel, and NAME_weights.cpp.
Compile the second into your program, and link libviewbridge.

  --name NAME       the class, such as Emulator
  --output FOLDER   where the two files go; by default, the current folder
  --extents N,...   a number for each of the model's free extents but the rows
  --depfile FILE    also write a rule for Make, with the files that were read
)";

void generate(const vb_generation& request, const std::string& folder, const std::string& depfile) {
  const vb_library* const library = vb_library_table(VB_ABI_VERSION);
  if (library == nullptr) throw std::runtime_error(VB_REBUILD_MESSAGE);
  vb_generated generated{};
  if (library->generate(&request, &generated) != VB_OK) {
    throw std::runtime_error(library->error()->text);
  }
  const std::unique_ptr<vb_keeper, void (*)(vb_keeper*)> kept(generated.keeper, vb_release);
  viewbridge::header_command::write_files(generated, folder, request.name, depfile);
}

int refuse_usage() {
  std::fputs(usage, stderr);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr option options[] = {
      {"name", required_argument, nullptr, 'n'},    {"output", required_argument, nullptr, 'o'},
      {"extents", required_argument, nullptr, 'e'}, {"depfile", required_argument, nullptr, 'd'},
      {"help", no_argument, nullptr, 'h'},          {}};
  vb_generation request{nullptr, nullptr, "", nullptr};
  std::string folder = ".";
  std::string depfile;
  for (int found = 0; (found = getopt_long(argc, argv, "ho:", options, nullptr)) != -1;) {
    if (found == '?') return refuse_usage();
    if (found == 'h') return std::fputs(usage, stdout) < 0 ? 1 : 0;
    if (found == 'n') request.name = optarg;
    if (found == 'o') folder = optarg;
    if (found == 'e') request.extents = optarg;
    if (found == 'd') depfile = optarg;
  }
  if (request.name == nullptr || optind + 1 != argc) return refuse_usage();
  request.path = argv[optind];
  try {
    generate(request, folder, depfile);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "viewbridge-header: %s\n", error.what());
    return 1;
  }
}
