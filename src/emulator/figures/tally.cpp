#include "emulator/figures/tally.hpp"

#include <cerrno>
#include <deque>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include "array/errors.hpp"
#include "array/masked_traps.hpp"
#include "emulator/figures/packing.hpp"
#include "emulator/figures/report.hpp"

namespace viewbridge::emulator {
namespace {

/// Holds what its pointers point to.
class OwnedTally : public vb_tally {
 public:
  explicit OwnedTally(const Counts& counts)
      : vb_tally{{1, &destroy, nullptr},
                 counts.calls,
                 counts.failures,
                 counts.rows,
                 counts.failed_rows,
                 "",
                 0,
                 0,
                 nullptr,
                 "",
                 ""} {
    last_failure = keep(counts.last_failure);
  }

  void complete(const Figures& figures) {
    for (const FieldFigures& field : figures.fields()) {
      std::vector<vb_errors>& levels = levels_.emplace_back();
      for (const core::Difference& level : field.levels) levels.push_back(errors_of(level));
      fields_.push_back({keep(field.name), keep(figures.fault_of(field, field.all)),
                         errors_of(field.all), levels.size(), levels.data()});
    }
    has_passed = figures.has_passed() ? 1 : 0;
    field_count = fields_.size();
    fields = fields_.data();
    report = keep(report_of(figures));
    packed = keep(pack(figures));
  }

 private:
  static void destroy(vb_keeper* self) {
    delete static_cast<OwnedTally*>(reinterpret_cast<vb_tally*>(self));
  }
  const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }

  std::deque<std::string> texts_;
  std::deque<std::vector<vb_errors>> levels_;
  std::vector<vb_field_error> fields_;
};

}  // namespace

vb_tally* tally_of(const Counts& counts) { return new OwnedTally(counts); }

vb_tally* tally_of(const Figures& figures) {
  const core::MaskedTraps masked;
  auto tally = std::make_unique<OwnedTally>(figures.counts);
  tally->complete(figures);
  return tally.release();
}

void save(const vb_tally& tally, const std::string& path) {
  if (*tally.packed == '\0') {
    throw core::Refusal("save: expected a whole tally, got only its counts. Read all of it.");
  }
  std::ofstream file(path, std::ios::binary);
  file << tally.packed;
  file.close();
  if (!file) {
    throw std::runtime_error("save: cannot write \"" + path + "\": " +
                             std::generic_category().message(errno) + ". Choose another path.");
  }
}

}  // namespace viewbridge::emulator
