// The functions that the Fortran module calls.
#include <viewbridge/core.h>

#include <limits>
#include <vector>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "library/fortran/call_arguments.hpp"
#include "library/fortran/handles.hpp"
#include "library/site.hpp"

namespace viewbridge::library::fortran {
namespace {

const vb_library& table() { return *vb_library_table(VB_ABI_VERSION); }

Site& site_of(const Handle& site) {
  if (vb_keeper* const live = live_object(site)) return *static_cast<Site*>(live);
  throw core::Refusal(site.slot == nullptr
                          ? "vb_site: it is not open. Call its record, shadow or guard first."
                          : "vb_site: this copy has outlived its original. Copy a site with a "
                            "scalar `=`, which shares it.");
}

/// The default stream is 0 to the runtime's users, and the ABI needs the driver's name for it.
void* stream_at(const std::intptr_t* stream) {
  constexpr std::intptr_t legacy = 1;
  return stream == nullptr ? nullptr : reinterpret_cast<void*>(*stream != 0 ? *stream : legacy);
}

/// The arguments of `begin` are temporaries, and the call needs them until `finish`.
class SavedCall {
 public:
  SavedCall(const char* name, const Given* const* given, std::int32_t count, bool has_stream)
      : copies_(copies_of(given, count)),
        arguments_(name, addresses_of(copies_).data(), static_cast<std::int32_t>(copies_.size())),
        has_stream_(has_stream) {}

  const CallArguments& arguments() const { return arguments_; }
  void wait_unless_on_stream() const {
    if (!has_stream_) arguments_.wait();
  }

 private:
  static std::vector<Given> copies_of(const Given* const* given, std::int32_t count) {
    std::vector<Given> copies;
    for (const Given* const* one = given; one != given + count; ++one) {
      if (*one != nullptr) copies.push_back(**one);
    }
    return copies;
  }

  static std::vector<const Given*> addresses_of(const std::vector<Given>& copies) {
    std::vector<const Given*> addresses;
    for (const Given& copy : copies) addresses.push_back(&copy);
    return addresses;
  }

  std::vector<Given> copies_;
  CallArguments arguments_;
  bool has_stream_;
};

}  // namespace
}  // namespace viewbridge::library::fortran

using namespace viewbridge::library::fortran;
using viewbridge::call::check;
using viewbridge::call::status_of;
using viewbridge::core::Boxed;
using viewbridge::core::Kept;
using viewbridge::library::Site;

void vb_fortran_assign(Handle* to, const Handle* from) { assign(*to, *from); }

void vb_fortran_close(Handle* handle) { close(*handle); }

const char* vb_fortran_error() { return vb_error_message(); }

void vb_fortran_set_step(std::int64_t step, const double* time) {
  vb_set_step(step, time != nullptr ? *time : std::numeric_limits<double>::quiet_NaN());
}

std::int32_t vb_fortran_open(Handle* model, const char* name) {
  return status_of([&] { open_model(*model, name); });
}

std::int32_t vb_fortran_derive(const Handle* model, std::int32_t derivative, Handle* derived) {
  return status_of([&] { derive_model(*model, derivative, *derived); });
}

std::int32_t vb_fortran_run(const Handle* model, const Given* const* arguments, std::int32_t count,
                            const std::intptr_t* stream, double* result) {
  return status_of([&] {
    vb_model& opened = model_of(*model);
    const CallArguments call(opened.name, arguments, count);
    check(vb_model_run_on(&opened, stream_at(stream), call.data(), call.size(), result));
    if (stream == nullptr) call.wait();  // as after an OpenACC kernel without `async`
  });
}

std::int32_t vb_fortran_begin(const Handle* site, const Given* const* arguments, std::int32_t count,
                              const std::intptr_t* stream, bool* needs_routine) {
  *needs_routine = false;
  return status_of([&] {
    Site& opened = site_of(*site);
    const Kept saved(new Boxed<SavedCall>(opened.name(), arguments, count, stream != nullptr));
    const SavedCall& call = Boxed<SavedCall>::in(saved.get());
    *needs_routine =
        opened.begin(call.arguments().data(), call.arguments().size(), stream_at(stream), saved);
    call.wait_unless_on_stream();
  });
}

bool vb_fortran_needs_row(const Handle* site, std::int64_t row) {
  return live_object(*site) == nullptr || site_of(*site).needs_row(row);
}

std::int32_t vb_fortran_finish(const Handle* site) {
  return status_of([&] {
    const Kept saved = site_of(*site).finish();
    if (saved) Boxed<SavedCall>::in(saved.get()).wait_unless_on_stream();
  });
}

std::int32_t vb_fortran_open_recorded(Handle* site, const char* name) {
  return status_of([&] { hold_site(*site, Site::recorded(name, nullptr)); });
}

std::int32_t vb_fortran_open_trial(Handle* site, const Handle* model, std::int32_t kind) {
  return status_of([&] { hold_site(*site, Site::on_trial(model_of(*model), kind)); });
}

std::int32_t vb_fortran_set(const Handle* site, std::int32_t setting, const char* name,
                            double first, double second) {
  return status_of(
      [&] { check(table().set_trial(site_of(*site).trial(), setting, name, first, second)); });
}

std::int32_t vb_fortran_read(const Handle* site, vb_tally** tally) {
  return status_of([&] { check(table().read_trial(site_of(*site).trial(), true, tally)); });
}

std::int32_t vb_fortran_merge(const char* packed, std::size_t length, vb_tally** tally) {
  return vb_tally_merge(packed, length, tally);
}

std::int32_t vb_fortran_save(const char* packed, std::size_t length, const char* path) {
  vb_tally* tally = nullptr;
  std::int32_t status = vb_tally_merge(packed, length, &tally);
  if (status == VB_OK) status = vb_tally_save(tally, path);
  vb_tally_close(tally);
  return status;
}

void vb_fortran_release(vb_tally* tally) { vb_tally_close(tally); }
