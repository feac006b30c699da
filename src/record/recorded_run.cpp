#include "record/recorded_run.hpp"

#include <algorithm>

#include "call/arguments.hpp"
#include "call/failure.hpp"
#include "call/observed_result.hpp"
#include "record/subject.hpp"

namespace viewbridge::record {
namespace {

/// A routine's result is saved even if the host drops it, as a Python function's is.
bool drops_result(const vb_model& model, const vb_call& call) {
  if (model.wanted == nullptr || call.result != nullptr) return false;
  const call::Arguments arguments(call);
  return std::none_of(arguments.nodes().begin(), arguments.nodes().end(),
                      [](const call::Node& node) { return node.is_out(); });
}

[[gnu::noinline]] void run_and_record(vb_model& model, vb_call call) {
  core::Kept pending = before(call, &model, nullptr);
  if (!pending) return call::check(model.run(&model, &call));
  const auto finish = [&](const vb_argument& result, const char* error) {
    const core::Kept ended = std::move(pending);
    if (ended) after(ended.get(), call, result, error);
  };
  constexpr vb_argument nothing{VB_NONE_ARGUMENT, nullptr};
  vb_result unwanted{{VB_NONE_ARGUMENT, {}, nullptr}, nullptr};
  if (drops_result(model, call)) call.result = &unwanted;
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

core::Kept before(const vb_call& call, vb_model* model, const char* python) {
  if (!prepare(python)) return {};
  return start(call, model != nullptr ? subject_of(*model) : Subject());
}

std::int32_t run(vb_model* model, const vb_call* call) {
  if (model->records_itself != 0 || is_off()) return model->run(model, call);
  return call::status_of([&] { run_and_record(*model, *call); });
}

}  // namespace viewbridge::record
