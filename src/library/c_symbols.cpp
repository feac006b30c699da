// The functions behind core.h that its table does not have.
#include <viewbridge/c/symbols.h>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "library/site.hpp"
#include "library/stream.hpp"

using viewbridge::call::check;
using viewbridge::call::status_of;
using viewbridge::core::Kept;
using viewbridge::core::Refusal;
using viewbridge::library::Site;

namespace {

Site& site_at(vb_site* site) {
  if (site == nullptr) throw Refusal("vb_site: expected a site, got null. Open one first.");
  return static_cast<Site&>(*reinterpret_cast<vb_keeper*>(site));
}

vb_site* handed_over(Kept site) { return reinterpret_cast<vb_site*>(site.release()); }

}  // namespace

std::int32_t vb_detail_run_on(vb_model* model, const vb_call* call, void* stream) {
  return status_of([&] {
    const std::optional<vb_instance> instance = viewbridge::library::instance_for(stream, *call);
    vb_call on_stream = *call;
    if (instance) on_stream.instance = &*instance;
    check(vb_library_table(VB_ABI_VERSION)->run(model, &on_stream));
  });
}

std::int32_t vb_detail_open_recorded(const char* name, const char* python, vb_site** site) {
  return status_of(
      [&] { *site = handed_over(Site::recorded(name != nullptr ? name : "", python)); });
}

std::int32_t vb_detail_open_trial(vb_model* model, std::int32_t kind, vb_site** site) {
  return status_of([&] {
    if (model == nullptr) throw Refusal("vb_site: expected a model, got null. Open one first.");
    *site = handed_over(Site::on_trial(*model, kind));
  });
}

std::int32_t vb_detail_trial_of(vb_site* site, vb_keeper** borrowed) {
  return status_of([&] { *borrowed = site_at(site).trial(); });
}

std::int32_t vb_detail_begin(vb_site* site, const vb_argument* arguments, std::uint32_t count,
                             void* stream, bool* needs_routine) {
  *needs_routine = false;
  return status_of([&] { *needs_routine = site_at(site).begin(arguments, count, stream, {}); });
}

bool vb_detail_needs_row(vb_site* site, std::int64_t row) {
  return site == nullptr || site_at(site).needs_row(row);
}

std::int32_t vb_detail_finish(vb_site* site) {
  return status_of([&] { site_at(site).finish(); });
}
