// What an invocation checks once its function has returned.
#include <algorithm>
#include <string>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "device/copies/assignment.hpp"
#include "python/frameworks/torch.hpp"
#include "python/function/holders.hpp"
#include "python/function/invocation.hpp"
#include "python/function/tensor_fate.hpp"
#include "python/protocols/tensor_import.hpp"

namespace viewbridge::python {
namespace {

namespace mistakes = call::mistakes;
using call::History;
using call::Mistake;
using call::PassedArray;
using call::Usage;

bool is_counted(const Usage& usage) { return !usage.converts && !usage.escapes; }

std::string label_in(const Loan& loan) { return core::label_of(array_of(loan.view)); }

}  // namespace

/// Reading PyTorch's count of writes takes a thirtieth of a call, so it is read only where it
/// tells.
[[gnu::noinline]] void Invocation::watch_tensor(Loan& loan, const vb_array* identity, bool is_out) {
  loan.identity = identity;
  loan.is_out = is_out;
  loan.version = Loan::unwatched;
  if (array_of(loan.view).readonly != 0) {
    loan.version = 0;  // one that has been written is never lent again
  } else if (is_out || records() != nullptr) {
    const Usage usage = callee_.history->usage_of(array_count_ - 1, is_out);
    const PassedArray* record = record_of(array_count_ - 1);
    const bool may_be_unfilled = is_out && !usage.is_written && !usage.may_skip;
    if ((may_be_unfilled && (is_audited_ || (usage.writes && is_counted(usage)))) ||
        (record != nullptr && record->may_lose_digits())) {
      loan.version = version_of(loan.wrapper);
    }
  }
}

void Invocation::review_tensor(Loan& loan, std::size_t number) {
  const vb_array& given = array_of(loan.view);
  const bool is_watched = loan.version != Loan::unwatched;
  const bool has_counted = is_watched && version_of(loan.wrapper) != loan.version;
  vb_array now;
  // Asking costs a third of a new tensor. Of the changes, only `.data =` leaves the count at 0.
  const auto is_untouched = [&] {
    return !callee_.history->usage_of(number, loan.is_out).escapes &&
           Py_REFCNT(loan.view.ptr()) == loan.view_references && version_of(loan.wrapper) == 0;
  };
  const bool is_same = loan.is_intact || is_untouched() || tensor_shows(loan.wrapper, given);
  if (!is_same) now = describe_tensor(loan.wrapper);
  const Fate fate = is_same ? Fate::same : fate_of(given, now);
  if (fate == Fate::same && (!is_watched || (given.readonly != 0 && !has_counted))) return;

  PassedArray* const record = record_of(number);
  const bool is_copy = record != nullptr && record->buffer;
  const auto refuse = [&](const char* text) { throw Mistake{number, text, label_in(loan)}; };
  if (given.readonly != 0) {
    loan.is_intact = false;
    // PyTorch also counts a change of shape, which only an audit can tell from a write.
    if (!has_counted || is_copy || (fate != Fate::same && fate != Fate::resized)) return;
    if (!is_audited_ || fate == Fate::resized) refuse(mistakes::wrote_read_only);
    callee_.history->is_suspect = true;
    return;
  }
  const bool has_result = care_ != nullptr && std::count(care_->returned.begin(),
                                                         care_->returned.end(), loan.identity) != 0;
  if (fate == Fate::resized && (!has_result || !core::is_compact(given))) refuse(mistakes::resized);
  if (has_result) return;
  if (fate == Fate::replaced) refuse(mistakes::resized);
  if (fate == Fate::moved) {
    if (now.space != VB_HOST_SPACE) now.runtime = given.runtime;
    if (core::belongs_to_device(now.space) != core::belongs_to_device(given.space)) {
      refuse(mistakes::resized);
    }
    core::assign({given, now});
  }
  const bool is_written = fate == Fate::moved || (has_counted && fate == Fate::same);
  const Usage usage = callee_.history->usage_of(number, loan.is_out);
  const bool would_count = is_watched && fate == Fate::same && is_counted(usage);
  if (record != nullptr) {
    record->has_counted = is_written;
    record->is_counted = would_count;
  }
  if (!is_audited_ && loan.is_out && would_count && !is_written && usage.writes &&
      !usage.may_skip && callback_count == callbacks_before_ && core::element_count(given) != 0) {
    refuse(mistakes::never_filled);
  }
}

/// Autograd cannot see the host's writes. So a graph that outlives the call, and holds the host's
/// own memory, is told now that this has changed, and later calls get a copy.
void Invocation::end_graphs(Loan& loan, std::size_t number) {
  History& history = *callee_.history;
  const Usage usage = history.usage_of(number, loan.is_out);
  const PassedArray* record = record_of(number);
  if ((!usage.reads && !usage.escapes) || (record != nullptr && record->buffer)) return;
  count_write(loan.wrapper);
  loan.snapshot.reset();
  loan.wrapper.reset();
  if (convention_->grad && Py_REFCNT(loan.view.ptr()) > 1 && number < history.usages.size()) {
    history.usages[number].outlived = history.needs_copies = true;
  }
}

void Invocation::require_jax_let_go(nb::handle result) const {
  for (std::size_t number = 0; number < loans_.size(); ++number) {
    const nb::handle view = loans_.begin()[number]->view;
    if (record_of(number)->buffer || Py_REFCNT(view.ptr()) == 1) continue;
    if (!keeps_result_ && is_part_of(result, array_of(view))) continue;
    if (stays_held(view)) throw Mistake{number, mistakes::jax_kept};
  }
}

/// The caller knows what it does with an array that it asked for.
void Invocation::require_unmanaged_let_go(nb::handle result) const {
  for (const Token& token : care_->tokens) {
    if (Py_REFCNT(token.owner.ptr()) > 1 && !is_part_of(result, token.array) &&
        stays_held(token.owner)) {
      throw Mistake{token.number, mistakes::kept_unmanaged};
    }
  }
}

void Invocation::finish(nb::object& result) {
  drop_held();  // first, or an array in a list would count as kept
  if (takes(Library::torch)) {
    if (convention_->grad && !keeps_result_ && result && is_tensor(result)) {
      result = result.attr("detach")();  // or its graph would count as kept
    }
    std::size_t number = 0;
    for (Loan* loan : loans_) {
      loan->is_intact = can_lend_again(*loan);
      if (!loan->is_intact || loan->version != Loan::unwatched) review_tensor(*loan, number);
      if (!loan->is_intact) end_graphs(*loan, number);
      ++number;
    }
    for (Loan* loan : loans_) take_back(loan, loan->is_intact);
    loans_.clear();
  } else if (takes(Library::jax)) {
    require_jax_let_go(result);
  }
  if (care_ == nullptr || (records() == nullptr && care_->tokens.empty())) return;
  release();
  if (records() != nullptr) {
    records()->finish();
    order_.after_call();
  }
  require_unmanaged_let_go(result);
}

[[gnu::noinline]] void Invocation::refuse(const Mistake& mistake) {
  // A host that goes on after the error, as a Guard does, is told again.
  callee_.history->is_suspect = true;
  const call::Arguments arguments = flat_arguments();
  // Only a record's or a loan's label is safe to read, since a callback may have resized the View.
  const auto mention = [&](std::size_t number, const std::string& label) {
    const PassedArray* record = record_of(number);
    return arguments.mention(arguments.array(number),
                             record != nullptr ? core::label_of(record->original) : label);
  };
  throw core::Refusal(
      call_.name + (", " + mention(mistake.number, mistake.label)) + ": " +
      (mistake.rival ? "it may share elements with " + mention(*mistake.rival, "") : "") +
      mistake.what());
}

}  // namespace viewbridge::python
