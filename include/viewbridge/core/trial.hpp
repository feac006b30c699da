// A model whose failures are counted, and do not reach the simulation.
#pragma once

#include <viewbridge/abi.h>

#include <string>
#include <utility>
#include <viewbridge/core/figures.hpp>
#include <viewbridge/core/model.hpp>

namespace viewbridge::detail {

class Trial {
 public:
  Trial(Model model, vb_trial_kind kind) : model_(std::move(model)) {
    check(library().begin_trial(model_.table(), kind, state_.receive()));
  }

  static const vb_library& library() { return *known_library.load(); }
  const char* name() const { return model_.table()->name; }
  vb_keeper* state() const { return state_.get(); }
  CallSite site(bool only_looks) const {
    return {name(), model_.table()->needs_host_arrays != 0, only_looks};
  }

  void set(vb_setting setting, const std::string& text, double first = 0, double second = 0) const {
    check(library().set_trial(state(), setting, text.c_str(), first, second));
  }

  Figures counts() const { return read(false); }
  Figures figures() const { return read(true); }

 private:
  Figures read(bool is_whole) const {
    vb_tally* tally = nullptr;
    check(library().read_trial(state(), is_whole, &tally));
    return Figures(tally);
  }

  Model model_;
  Kept state_;
};

}  // namespace viewbridge::detail
