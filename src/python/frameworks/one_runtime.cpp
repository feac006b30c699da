#include "python/frameworks/one_runtime.hpp"

#include <link.h>

#include <set>
#include <string>
#include <vector>

#include "array/errors.hpp"
#include "array/space.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::python {
namespace {

struct LibrarySearch {
  const char* name;
  std::vector<std::string> paths;
};

int note_library(dl_phdr_info* library, std::size_t /*size*/, void* context) {
  auto& search = *static_cast<LibrarySearch*>(context);
  const std::string path = library->dlpi_name;
  if (path.find(search.name) != std::string::npos) search.paths.push_back(path);
  return 0;
}

}  // namespace

void require_one_runtime(const vb_array& array, const char* framework) {
  const core::Vendor vendor = core::vendor_of(array.space);
  if (vendor < core::Vendor::hip || !core::has_gpu_space(array.runtime, array.space)) return;
  static auto& checked_frameworks = *new std::set<const char*>;
  if (checked_frameworks.count(framework) != 0) return;
  LibrarySearch search{vendor == core::Vendor::hip ? "/libamdhip64.so" : "/libsycl.so", {}};
  dl_iterate_phdr(&note_library, &search);
  if (search.paths.size() > 1) {
    throw core::Refusal(
        std::string("expected Kokkos and ") + framework + " to share one runtime, got " +
        search.paths[0] + " and " + search.paths[1] + ". Install a " + framework +
        " that is built for the host's " +
        (vendor == core::Vendor::hip ? "ROCm, and put that ROCm's lib folder on LD_LIBRARY_PATH."
                                     : "oneAPI."));
  }
  checked_frameworks.insert(framework);
}

}  // namespace viewbridge::python
