#include "python/tools/python_listener.hpp"

#include <atomic>
#include <optional>
#include <utility>
#include <vector>
#include <viewbridge/process/without_traps.hpp>
#include <viewbridge/python/python_error.hpp>

#include "python/tools/callback_arguments.hpp"
#include "python/tools/tuning_callbacks.hpp"
#include "tools/python/courier.hpp"
#include "tools/python/kept_event.hpp"

namespace viewbridge::python {
namespace {

using tools::Slot;

constexpr std::size_t events_in_a_batch = 1000;
std::atomic<std::int64_t> last_ticket = 0;

/// The listeners whose callbacks this thread is inside.
class Inside {
 public:
  explicit Inside(const PythonListener* listener)
      : listener_(listener), outer_(std::exchange(innermost, this)) {}
  ~Inside() { innermost = outer_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  static bool is_any() { return innermost != nullptr; }

  /// Null unless this thread was inside that listener already.
  Inside* earlier() const {
    Inside* found = nullptr;
    for (Inside* scope = outer_; scope != nullptr; scope = scope->outer_) {
      if (scope->listener_ == listener_) found = scope;
    }
    return found;
  }

  /// The program's own Views that the garbage collector freed meanwhile.
  std::vector<tools::KeptEvent> releases;

 private:
  static inline thread_local Inside* innermost = nullptr;
  const PythonListener* listener_;
  Inside* outer_;
};

/// Python runs the program's signal handlers wherever it happens to be, which may be a callback.
bool try_pass_on_to_program() {
  nb::python_error error;
  const nb::object answer = nb::steal(
      PyObject_CallMethod(argument_classes.ptr(), "is_from_a_signal", "O", error.value().ptr()));
  PyErr_Clear();
  const auto raise_later = [](void* exception) {
    const nb::object raised = nb::steal(static_cast<PyObject*>(exception));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
    return -1;
  };
  if (answer.is(Py_True) && PyEval_GetFrame() != nullptr &&
      Py_AddPendingCall(raise_later, error.value().ptr()) == 0) {
    error.value().inc_ref();
    return true;
  }
  error.restore();
  return false;
}

}  // namespace

void PythonListener::set(Slot slot, nb::handle function) {
  const tools::SlotSet bit = tools::set_of(slot);
  PyObject* callback = function.is_none() ? nullptr : function.inc_ref().ptr();
  const nb::object previous = nb::steal(std::exchange(callbacks_[position_of(slot)], callback));
  tools::SlotSet heard = callback != nullptr ? slots | bit : slots & ~bit;
  // Telling its own releases from the program's takes both slots.
  const auto has = [this](Slot other) { return callbacks_[position_of(other)] != nullptr; };
  heard &= ~tools::set_of(Slot::allocate_data);
  if (has(Slot::allocate_data) || has(Slot::deallocate_data))
    heard |= tools::set_of(Slot::allocate_data);
  slots = heard;
  fired &= ~bit;
  reported_ &= ~bit;
}

void PythonListener::clear() {
  for (std::size_t position = 0; position < tools::slot_count; ++position) {
    set(static_cast<Slot>(position), nb::none());
  }
}

bool PythonListener::on(const tools::Event& event, tools::Token& token) {
  if (!hears(event.slot()) || Py_IsInitialized() == 0) return false;
  if (PyGILState_GetThisThreadState() == nullptr && tools::courier::is_needed()) {
    return send(event, token);
  }
  if (!Inside::is_any()) tools::courier::catch_up();
  return deliver(event, token);
}

/// An event on its way to a courier, and the answer.
struct PythonListener::Parcel : tools::EventQueue::Entry {
  explicit Parcel(tools::EventQueue::Entry entry) : Entry(std::move(entry)) {}

  bool succeeded = false;
  /// Set by the answer, or by the launcher going on without one, whichever is first.
  std::atomic<bool> is_settled = false;
};

bool PythonListener::send(const tools::Event& event, tools::Token& token) {
  const std::int64_t ticket = ++last_ticket;
  const auto go_on = [&] {
    if (tools::has(tools::openings, event.slot())) token = {0, ticket};
    return true;
  };
  const bool is_crowded = queued_ != 0 || !tools::courier::has_room();
  if (is_crowded && !origin_.is_inherited()) return enqueue(event, token, ticket) && go_on();
  const auto parcel =
      std::make_shared<Parcel>(tools::EventQueue::Entry{tools::KeptEvent(event), token, ticket});
  tools::courier::send([self = shared_from_this(), parcel] { self->receive(*parcel); });
  if (!parcel->is_settled.exchange(true)) return go_on();
  token = parcel->token;
  if (event.slot() == Slot::request_output_values) {
    for (std::size_t index = 0; index < event.number(3); ++index) {
      event.pointer<tools::Variable>(4)[index].value =
          parcel->kept.event.pointer<tools::Variable>(4)[index].value;
    }
  }
  return parcel->succeeded;
}

bool PythonListener::enqueue(const tools::Event& event, const tools::Token& token,
                             std::int64_t ticket) {
  std::unique_lock lock(queue_mutex_);
  if (!queue_.push(event, token, ticket)) return false;
  ++queued_;
  if (open_batch_ == nullptr || *open_batch_ == events_in_a_batch) {
    const auto batch = open_batch_ = std::make_shared<std::size_t>(1);
    lock.unlock();
    tools::courier::send([self = shared_from_this(), batch] { self->receive_batch(*batch); });
  } else {
    ++*open_batch_;
  }
  return true;
}

void PythonListener::receive_batch(const std::size_t& count) {
  const std::lock_guard in_order(batch_mutex_);
  std::unique_lock lock(queue_mutex_);
  if (open_batch_.get() == &count) open_batch_.reset();
  for (std::size_t left = count; left != 0; --left, --queued_) {
    std::optional<tools::EventQueue::Entry> entry = queue_.pop();
    if (!entry) continue;
    Parcel parcel(std::move(*entry));
    parcel.is_settled = true;
    lock.unlock();
    receive(parcel);
    lock.lock();
  }
}

void PythonListener::receive(Parcel& parcel) {
  if (Py_IsInitialized() == 0) return;
  const Slot slot = parcel.kept.event.slot();
  const PyGILState_STATE gil = PyGILState_Ensure();
  // One more request keeps the courier's thread state, which costs more to make than a callback.
  [[maybe_unused]] static thread_local const PyGILState_STATE kept = PyGILState_Ensure();
  parcel.succeeded = deliver(parcel.kept.event, parcel.token);
  const bool is_late = parcel.is_settled.exchange(true);
  const bool has_sequel = tools::has(tools::begins, slot) ? hears(tools::end_of(slot))
                                                          : slot == Slot::create_profile_section;
  if (is_late && parcel.succeeded && has_sequel) late_indices_[parcel.ticket] = parcel.token.index;
  PyGILState_Release(gil);
}

bool PythonListener::call_after_late_opening(const tools::Event& event, std::int64_t ticket) {
  const auto found = late_indices_.find(ticket);
  if (found == late_indices_.end()) return false;  // that callback failed
  tools::Token token{found->second, 0};
  if (tools::has(tools::ends | tools::set_of(Slot::destroy_profile_section), event.slot())) {
    late_indices_.erase(found);
  }
  return call(event, token);
}

bool PythonListener::deliver(const tools::Event& event, tools::Token& token) {
  Inside inside(this);
  Inside* earlier = inside.earlier();
  const PyGILState_STATE gil = PyGILState_Ensure();
  bool succeeded = false;
  // A tool never hears what its own callbacks do, which would have no end.
  if (!is_own_memory(event, earlier != nullptr)) {
    if (earlier == nullptr) {
      // A Python tool keeps no time in its token, so a ticket goes there.
      succeeded = token.time == 0 ? call(event, token) : call_after_late_opening(event, token.time);
    } else if (event.slot() == Slot::deallocate_data) {
      earlier->releases.emplace_back(event);
    }
  }
  while (!inside.releases.empty()) {
    for (const tools::KeptEvent& kept : std::exchange(inside.releases, {})) call(kept.event, token);
  }
  PyGILState_Release(gil);
  return succeeded;
}

bool PythonListener::is_own_memory(const tools::Event& event, bool is_inside) {
  if (event.slot() == Slot::deallocate_data) return own_blocks_.erase(event.number(2)) != 0;
  if (event.slot() != Slot::allocate_data || !is_inside) return false;
  if (hears(Slot::deallocate_data)) own_blocks_.insert(event.number(2));
  return true;
}

bool PythonListener::call(const tools::Event& event, tools::Token& token) {
  const nb::object function = nb::borrow(callbacks_[position_of(event.slot())]);
  if (!function.is_valid()) return false;
  const detail::WithoutTraps quiet;
  std::optional<nb::error_scope> pending;  // a View may die while an exception is on its way
  if (PyErr_Occurred() != nullptr) pending.emplace();
  const bool succeeded =
      status_of([&] { call_with_event(function, event, token); }, PyExc_TypeError) == VB_OK;
  if (!succeeded) report(event.slot(), function);
  if (event.slot() == Slot::finalize) detail::flush_python_output();
  return succeeded;
}

void PythonListener::report(Slot slot, nb::handle function) {
  if (try_pass_on_to_program()) return;
  if (tools::has(reported_, slot)) {
    PyErr_Clear();
  } else {
    reported_ |= tools::set_of(slot);
    PyErr_WriteUnraisable(function.ptr());
  }
}

}  // namespace viewbridge::python
