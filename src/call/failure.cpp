#include "call/failure.hpp"

#include <pthread.h>

#include "array/errors.hpp"

namespace viewbridge::call {
namespace {

struct Stored {
  explicit Stored(const vb_error& error) : failure(error), described(failure.described()) {}

  Failure failure;
  vb_error described;
};

/// Not a `thread_local`, which `exit` would destroy before a static's destructor makes a call.
pthread_key_t error_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* stored) { delete static_cast<Stored*>(stored); });
    return made;
  }();
  return key;
}

Stored* stored_error() { return static_cast<Stored*>(pthread_getspecific(error_key())); }

}  // namespace

Failure::Failure(const vb_error& error)
    : std::runtime_error(error.text),
      error_(error),
      type_(error.type),
      message_(error.message),
      traceback_(error.traceback) {}

vb_error Failure::described() const {
  return {error_.status,      what(),      type_.c_str(),   message_.c_str(),
          traceback_.c_str(), error_.exit, error_.exit_code};
}

const vb_error* latest_error() {
  static constexpr vb_error none{VB_OK, "", "", "", "", VB_NO_EXIT, 0};
  return stored_error() != nullptr ? &stored_error()->described : &none;
}

std::int32_t set_error(const vb_error* error) {
  const Stored* const old = stored_error();  // `error` may be its own
  pthread_setspecific(error_key(), new Stored(*error));
  delete old;
  return latest_error()->status;
}

std::int32_t set_error(const std::exception& error) {
  const bool is_refusal = dynamic_cast<const core::Refusal*>(&error) != nullptr;
  vb_error described{
      is_refusal ? VB_CONVERSION_ERROR : VB_OTHER_ERROR, error.what(), "", "", "", VB_NO_EXIT, 0};
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) described = failure->described();
  return set_error(&described);
}

}  // namespace viewbridge::call
