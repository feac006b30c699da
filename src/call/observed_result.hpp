#pragma once

#include <viewbridge/abi.h>

#include <utility>

#include "call/failure.hpp"

namespace viewbridge::call {

/// A call whose result `Observe` sees first, and may refuse. The caller's `take` may be null.
template <class Observe>
class ObservedCall : private vb_result {
 public:
  ObservedCall(const vb_call& original, Observe observe)
      : vb_result{{}, &receive},
        call(original),
        next_(original.result),
        observe_(std::move(observe)) {
    if (next_ == nullptr) return;
    wanted = next_->wanted;
    call.result = this;
  }
  ObservedCall(const ObservedCall&) = delete;
  ObservedCall& operator=(const ObservedCall&) = delete;
  ~ObservedCall() = default;

  vb_call call;

 private:
  static std::int32_t receive(vb_result* result, const vb_argument* value) {
    auto& self = *static_cast<ObservedCall*>(result);
    const std::int32_t status = status_of([&] { self.observe_(*value); });
    return status == VB_OK && self.next_->take != nullptr ? self.next_->take(self.next_, value)
                                                          : status;
  }

  vb_result* next_;
  Observe observe_;
};

}  // namespace viewbridge::call
