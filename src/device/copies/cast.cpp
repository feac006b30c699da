#include "device/copies/cast.hpp"

#include <array>
#include <cfenv>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "device/backend.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/allocation.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

/// A plan whose run and steps count real numbers, of which a complex element has two.
CopyPlan plan_cast(vb_array destination, vb_array source) {
  const int to_size = precision_of(destination.dtype);
  const int from_size = precision_of(source.dtype);
  destination.dtype.itemsize = source.dtype.itemsize = source.dtype.kind == VB_COMPLEX ? 2 : 1;
  CopyPlan plan = plan_copy(destination, source);
  plan.to += (plan.to - static_cast<char*>(destination.data)) * (to_size - 1);
  plan.from += (plan.from - static_cast<char*>(source.data)) * (from_size - 1);
  return plan;
}

template <class Real>
bool is_same(Real a, Real b) {
  const bool a_is_nan = std::isnan(a);
  const bool b_is_nan = std::isnan(b);
  return (a == b) | (a_is_nan & b_is_nan);  // no branch, so that the loop has vectors
}

template <Written Which, class To, class From>
void cast_one(To* to, const To* reference, std::int64_t index, From from) {
  const auto converted = static_cast<To>(from);
  bool is_kept = false;
  if constexpr (Which == Written::changes) is_kept = is_same(static_cast<From>(to[index]), from);
  if constexpr (Which == Written::news) is_kept = is_same(reference[index], converted);
  to[index] = is_kept ? to[index] : converted;
}

template <Written Which, class To, class From>
[[gnu::noinline]] void cast_loops(const CopyPlan& plan, int depth, To* __restrict to,
                                  const To* __restrict reference, const From* __restrict from) {
  if (depth == 0) {
    for (std::int64_t i = 0; i < plan.run; ++i) cast_one<Which>(to, reference, i, from[i]);
    return;
  }
  const Loop loop = plan.loops[depth - 1];
  if (depth == 1 && plan.run == 1) {
    for (std::int64_t i = 0; i < loop.count; ++i) {
      cast_one<Which>(to, reference, i * loop.to_step, from[i * loop.from_step]);
    }
    return;
  }
  for (std::int64_t i = 0; i < loop.count; ++i) {
    const std::int64_t offset = i * loop.to_step;
    cast_loops<Which>(plan, depth - 1, to + offset,
                      Which == Written::news ? reference + offset : nullptr,
                      from + (i * loop.from_step));
  }
}

template <class To, class From>
void cast_on_host(const CopyPlan& plan, const CastOptions& options) {
  constexpr std::array loops{&cast_loops<Written::all, To, From>,
                             &cast_loops<Written::changes, To, From>,
                             &cast_loops<Written::news, To, From>};
  // The processor's own flag finds an overflow at no cost.
  std::fenv_t environment;
  std::feholdexcept(&environment);
  loops.at(static_cast<std::size_t>(options.written))(
      plan, plan.depth, reinterpret_cast<To*>(plan.to), static_cast<const To*>(options.reference),
      reinterpret_cast<const From*>(plan.from));
  const bool has_overflowed = std::fetestexcept(FE_OVERFLOW) != 0;
  std::fesetenv(&environment);
  if (has_overflowed && options.checks_range) throw Refusal(overflow_text());
}

/// The host's own kernel needs no other library, and serves every back end.
bool kokkos_can_cast(const Place& place) {
  const vb_runtime* kokkos = place.runtime;
  return has_gpu_space(kokkos, place.space) && is_live(kokkos) && kokkos->device() == place.device;
}

void cast_through_host(const vb_array& destination, const vb_array& source, CastOptions options) {
  const Allocation to = allocate(packed(destination, VB_LAYOUT_RIGHT), host_place, "");
  const Allocation from = allocate(packed(source, VB_LAYOUT_RIGHT), host_place, "");
  Allocation reference;
  copy(from.array, source);
  if (options.written != Written::all) copy(to.array, destination);
  if (options.written == Written::news) {
    vb_array given = destination;
    given.data = const_cast<void*>(options.reference);
    reference = allocate(to.array, host_place, "");
    copy(reference.array, given);
    options.reference = reference.array.data;
  }
  cast(to.array, from.array, options);
  copy(destination, to.array);
}

}  // namespace

std::string overflow_text(const char* when) {
  return std::string("a finite value was too large for float32, whose limit is 3.4e38") + when +
         ". Scale the field, or have both the View and dtype= give it double precision.";
}

void cast(const vb_array& destination, const vb_array& source, const CastOptions& options) {
  CastBatch batch;
  batch.add(destination, source, options);
  batch.flush();
}

void CastBatch::add(const vb_array& destination, const vb_array& source, CastOptions options) {
  if (element_count(destination) == 0) return;
  require_natural_alignment(destination);
  require_natural_alignment(source);
  const CopyPlan plan = plan_cast(destination, source);
  const bool widens = destination.dtype.itemsize > source.dtype.itemsize;
  options.checks_range = options.checks_range && !widens;
  CastOptions planned = options;
  if (options.written == Written::news) {
    planned.reference = static_cast<const char*>(options.reference) +
                        (plan.to - static_cast<char*>(destination.data));
  }
  // Touching managed memory on the host would move its pages there.
  const bool on_host = host_can_read(destination.space) && host_can_read(source.space) &&
                       !(belongs_to_device(destination.space) && belongs_to_device(source.space));
  if (on_host) {
    order_after_queued(place_of(source), Side::host);
    order_after_queued(place_of(destination), Side::host);
    run_unlocked([&] {
      widens ? cast_on_host<double, float>(plan, planned)
             : cast_on_host<float, double>(plan, planned);
    });
    return;
  }
  const Place place = place_of(belongs_to_device(destination.space) ? destination : source);
  const bool can_report = !options.checks_range || options.alarm != nullptr;
  if (can_report && plan.depth + (plan.run > 1 ? 1 : 0) <= VB_MAX_RANK &&
      (kokkos_can_cast(place) || backend_for(place).can_cast())) {
    hold_back(place, plan, widens, planned);
  } else {
    cast_through_host(destination, source, options);
  }
}

bool CastBatch::try_mark_unwritten(const vb_array& staged) {
  const Place place = place_of(staged);
  if (host_can_read(place.space) || element_count(staged) == 0 || staged.rank == VB_MAX_RANK) {
    return false;
  }
  // With no Kokkos, SYCL's casts are dpnp's, which know no mark.
  const bool is_sycl = vendor_of(place.space) == Vendor::sycl;
  if (!kokkos_can_cast(place) && (is_sycl || !backend_for(place).can_cast())) return false;
  const auto count = static_cast<std::int64_t>(bytes_in(staged) / sizeof(float));
  hold_back(place, {static_cast<char*>(staged.data), nullptr, count, 0, {}}, false, {});
  return true;
}

void CastBatch::hold_back(const Place& place, const CopyPlan& plan, bool widens,
                          const CastOptions& options) {
  if (place.runtime != place_.runtime || place.device != place_.device) flush();
  place_ = place;
  vb_array to{};
  vb_array from{};
  to.dtype = {VB_FLOAT, widens ? std::uint16_t{8} : std::uint16_t{4}};
  to.data = plan.to;
  from.data = const_cast<char*>(plan.from);
  const auto add_axis = [&](const Loop& loop) {
    to.extents[to.rank] = from.extents[from.rank] = loop.count;
    to.strides[to.rank++] = loop.to_step;
    from.strides[from.rank++] = loop.from_step;
  };
  for (int index = plan.depth - 1; index >= 0; --index) add_axis(plan.loops[index]);
  if (plan.run > 1) add_axis({plan.run, 1, 1});
  waiting_.push_back(
      {to, from, options.written == Written::changes ? 1 : 0, options.reference, options.alarm});
}

void CastBatch::launch() {
  const std::vector<vb_cast> casts = std::exchange(waiting_, {});
  order_after_queued(place_, Side::device);
  if (kokkos_can_cast(place_)) {
    check_kokkos(queue_on_stream(place_, place_.runtime->queue_casts, casts.data(), casts.size()));
  } else {
    backend_for(place_).queue_casts(place_, casts);
  }
  order_after_queued(place_, Side::device);
}

}  // namespace viewbridge::core
