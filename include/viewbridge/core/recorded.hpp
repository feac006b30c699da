// Records a C++ routine as if it were a model, which gives training pairs.
#pragma once

#include <cstdio>
#include <exception>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/fallback.hpp>
#include <viewbridge/core/recorded_result.hpp>
#include <viewbridge/core/routine.hpp>
#include <viewbridge/core/step.hpp>
#include <viewbridge/process/switch.hpp>

namespace viewbridge {

/// Saves the calls of a C++ routine under a name, as those of a `Model` are saved.
///
/// It takes the arguments of a `Model` call, and passes them on without `in`, `out` and `named`.
/// The result is saved too, with its tuples, lists and dicts. Unless VIEWBRIDGE_RECORD names a
/// file, Python is not touched. A call throws `std::runtime_error` if that file cannot be made.
template <class Routine>
class Recorded {
 public:
  /// Keeps a copy of `routine`, which is any callable.
  Recorded(std::string name, Routine routine)
      : name_(std::move(name)), routine_(std::move(routine)) {}

  /// Calls the routine, and returns or throws what that does.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    constexpr vb_argument nothing{VB_NONE_ARGUMENT, nullptr};
    const detail::Kept pending = is_on_ ? begin(arguments...) : detail::Kept();
    std::optional<detail::FallbackScope> every_row;
    if (pending) every_row.emplace(nullptr);
    const auto run = [&] {
      try {
        return detail::run_routine(routine_, arguments...);
      } catch (const std::exception& error) {
        end(pending, nothing, error.what(), arguments...);
        throw;
      }
    };
    if constexpr (std::is_void_v<decltype(run())>) {
      run();
      end(pending, nothing, nullptr, arguments...);
    } else {
      auto result = run();
      if (pending) end(pending, detail::RecordedResult().describe(result), nullptr, arguments...);
      return result;
    }
  }

 private:
  template <class... Arguments>
  detail::Kept begin(Arguments&... arguments) const {
    const vb_library* const library = detail::find_library<Routine>();
    if (library == nullptr) {
      static const int once = std::fprintf(stderr,
                                           "viewbridge: %s is not recorded while Python is not "
                                           "running. Make a viewbridge::Session first.\n",
                                           name_.c_str());
      static_cast<void>(once);
      return {};
    }
    detail::Kept pending;
    const auto save = [&](const vb_call& call) {
      detail::check(library->record_before(&call, detail::built_python, pending.receive()));
    };
    detail::with_call({name_.c_str(), false, true}, nullptr, save,
                      detail::keep_writable(arguments)...);
    return pending;
  }

  template <class... Arguments>
  void end(const detail::Kept& pending, vb_argument result, const char* error,
           Arguments&... arguments) const {
    const auto save = [&](const vb_call& call) {
      detail::check(detail::library<Routine>().record_after(pending.get(), &call, &result, error));
    };
    if (pending)
      detail::with_call({name_.c_str(), false, true}, nullptr, save,
                        detail::keep_writable(arguments)...);
  }

  std::string name_;
  mutable Routine routine_;  // as in std::function
  bool is_on_ = !detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty();
};

}  // namespace viewbridge
