#include "record/recorded_run.hpp"

#include <atomic>
#include <viewbridge/process/switch.hpp>

#include "call/failure.hpp"
#include "call/observed_result.hpp"
#include "call/python_loader.hpp"

namespace viewbridge::record {
namespace {

enum class State : std::uint8_t { unread, off, on };
std::atomic<State> state{State::unread};

[[gnu::noinline]] void run_and_record(vb_model& model, const vb_call& call) {
  core::Kept pending = before(call, &model, nullptr);
  const auto finish = [&](const vb_argument& result, const char* error) {
    const core::Kept ended = std::move(pending);
    if (ended) call::check(core::bindings.load()->record_after(ended.get(), &call, &result, error));
  };
  constexpr vb_argument nothing{VB_NONE_ARGUMENT, nullptr};
  const call::ObservedCall observed(call,
                                    [&](const vb_argument& result) { finish(result, nullptr); });
  try {
    call::check(model.run(&model, &observed.call));
  } catch (const call::Failure& failure) {
    finish(nothing, failure.what());
    throw;
  }
  finish(nothing, nullptr);
}

}  // namespace

bool prepare(const char* python) {
  if (state != State::unread) return state == State::on;
  const bool is_asked = !detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty();
  if (is_asked) call::load_python(python, "VIEWBRIDGE_RECORD");
  state = is_asked ? State::on : State::off;
  return is_asked;
}

core::Kept before(const vb_call& call, const vb_model* model, const char* python) {
  core::Kept pending;
  if (prepare(python))
    call::check(core::bindings.load()->record_before(&call, model, pending.receive()));
  return pending;
}

std::int32_t run(vb_model* model, const vb_call* call) {
  if (model->records_itself != 0 || state.load(std::memory_order_relaxed) == State::off) {
    return model->run(model, call);
  }
  return call::status_of([&] { run_and_record(*model, *call); });
}

}  // namespace viewbridge::record
