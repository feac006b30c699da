// What a shadow or a guard has found.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include <viewbridge/core/keeper.hpp>
#include <viewbridge/core/library.hpp>

namespace viewbridge {
namespace detail {
class Trial;
}  // namespace detail

/// A model's error in one field, over all calls: `bias`, `rms_error`, `r_squared`, the worst
/// element and the other members of `vb_errors`.
struct FieldError : vb_errors {
  FieldError() : vb_errors{} {}

  /// The field's keyword or key, or else its label. A returned value is "result".
  std::string name;
  /// Why the field is past its tolerance, or empty.
  std::string fault;
  /// The same figures for each index of the axis that `Shadow::along` chose.
  std::vector<vb_errors> levels;
};

/// The counts and errors of a shadow or a guard at one moment, for one rank or for many.
class Figures {
 public:
  /// Adds up the `packed` texts of any ranks or runs, laid end to end. `over_ranks` does this with
  /// MPI. Throws ConversionError for any other text.
  template <class Dependence = void>
  static Figures merged(std::string_view packed) {
    vb_tally* tally = nullptr;
    detail::check(
        detail::library<Dependence>().merge_tallies(packed.data(), packed.size(), &tally));
    return Figures(tally);
  }

  /// All calls.
  std::int64_t calls() const { return tally().calls; }
  /// The calls that failed in a shadow, or in which a guard needed its routine.
  std::int64_t failures() const { return tally().failures; }
  /// The rows of all calls of a guard that works by row.
  std::int64_t rows() const { return tally().rows; }
  /// Those that took the routine's values.
  std::int64_t failed_rows() const { return tally().failed_rows; }
  /// The cause of the latest failure.
  std::string last_failure() const { return tally().last_failure; }
  /// Whether there were calls, none failed, and each field is within its tolerance.
  bool passed() const { return tally().has_passed != 0; }

  /// One entry for each writable array of a shadow, and one for its result.
  std::vector<FieldError> errors() const {
    std::vector<FieldError> all(tally().field_count);
    for (std::size_t index = 0; index < all.size(); ++index) {
      const vb_field_error& field = tally().fields[index];
      static_cast<vb_errors&>(all[index]) = field.all;
      all[index].name = field.name;
      all[index].fault = field.fault;
      all[index].levels.assign(field.levels, field.levels + field.level_count);
    }
    return all;
  }

  /// All of it as a table, with the verdict.
  std::string report() const { return tally().report; }
  /// All of it as text for `merged`.
  std::string packed() const { return tally().packed; }
  /// Writes that text, which `python -m viewbridge figures` merges and plots.
  void save(const std::string& path) const {
    detail::check(detail::known_library.load()->save_tally(&tally(), path.c_str()));
  }

 private:
  friend class detail::Trial;

  explicit Figures(vb_tally* tally) : tally_(&tally->keeper) {}
  const vb_tally& tally() const { return *reinterpret_cast<const vb_tally*>(tally_.get()); }

  detail::Kept tally_;
};

}  // namespace viewbridge
