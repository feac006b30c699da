#include <memory>
#include <string>
#include <string_view>

#include "array/requirement.hpp"
#include "array/space.hpp"
#include "python/frameworks/framework.hpp"
#include "python/frameworks/one_runtime.hpp"
#include "python/frameworks/probe_snapshot.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

/// Apart from `CuPy`, so that a refusal does not depend on whether CuPy is installed.
struct CuPyModule {
  nb::module_ module = nb::module_::import_("cupy");
  nb::object from_dlpack = module.attr("from_dlpack");
};

/// The array's own bytes hold its dtype, pointer and flags. Only the shape can change behind them.
class CuPySnapshot final : public ProbeSnapshot {
 public:
  explicit CuPySnapshot(nb::handle array)
      : ProbeSnapshot(array),
        fields_(reinterpret_cast<const char*>(array.ptr()) + sizeof(PyObject),
                Py_TYPE(array.ptr())->tp_basicsize - sizeof(PyObject)) {
    probe("shape");
    // A derived array holds the pointer or the memory, and not always the array itself.
    hold_and_watch(array.attr("data"));
    hold_and_watch(array.attr("data").attr("mem"));
    seal();
    made_ = fields_;
  }

  bool still_holds() const override { return fields_ == made_ && ProbeSnapshot::still_holds(); }

 private:
  std::string_view fields_;
  std::string made_;
};

class CuPy final : public Framework {
 public:
  core::Side side_for(const vb_array& array) const override {
    const core::SpaceInfo& space = core::space_info(array.space);
    if (space.vendor == core::Vendor::cuda || space.vendor == core::Vendor::hip) {
      // One misaligned load would end every later use of the GPU in this process.
      core::require_natural_alignment(array);
      return core::Side::device;
    }
    refuse_space(array, "CuPy", "Use to_xp, or copy it with to_cupy(copy=True)");
  }

  nb::object wrap(nb::handle view) override {
    const vb_array& array = array_of(view);
    const bool is_hip = core::space_info(array.space).vendor == core::Vendor::hip;
    // CuPy refuses the pinned device code, although the GPU can read that memory.
    const dlpack::Device device{is_hip ? dlpack::rocm : dlpack::cuda, array.device};
    const nb::handle from_dlpack = only_instance<CuPyModule>().from_dlpack;
    require_one_runtime(array, "CuPy");
    return from_dlpack(dlpack::make_legacy_capsule(view, device));
  }

  nb::object copy(nb::handle view) override {
    const core::SpaceInfo& space = core::space_info(array_of(view).space);
    // CuPy cannot read SYCL's memory, and would go on reading pinned memory after it returns.
    const bool is_staged =
        space.vendor == core::Vendor::sycl || space.residence == core::Residence::pinned;
    return only_instance<CuPyModule>().module.attr("array")(
        is_staged ? numpy_framework().copy(view)
                  : framework_for(Library::xp, array_of(view)).share(view));
  }

  std::unique_ptr<Snapshot> snapshot(nb::handle array) override {
    return std::make_unique<CuPySnapshot>(array);
  }
};

}  // namespace

Framework& cupy_framework() { return only_instance<CuPy>(); }

}  // namespace viewbridge::python
