#include "record/subject.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "array/blocking.hpp"
#include "call/failure.hpp"

namespace viewbridge::record {
namespace {

/// A host may make a model of one lambda for each call, so the place of a routine that has died
/// goes to the next one with the same code.
struct Place {
  decltype(vb_model::run) code;
  bool is_taken;
};

struct Routines {
  struct Living {
    std::vector<Place>* places;
    std::size_t index;
    void (*destroy)(vb_keeper*);
  };

  std::map<std::string, std::vector<Place>> by_name;
  std::map<const vb_keeper*, Living> living;
};

Routines& routines() {
  static auto& only = *new Routines;  // never destroyed, since a static model may die later
  return only;
}

void forget_and_destroy(vb_keeper* keeper) {
  auto lock = core::lock_library();
  const Routines::Living dying = routines().living.extract(keeper).mapped();
  (*dying.places)[dying.index].is_taken = false;
  lock.unlock();
  dying.destroy(keeper);
}

std::size_t place_of_routine(vb_model& model) {
  const auto lock = core::lock_library();
  const auto [known, is_new] = routines().living.try_emplace(&model.keeper);
  if (!is_new) return known->second.index;
  std::vector<Place>& places = routines().by_name[model.name];
  const auto is_free = [&](const Place& one) { return !one.is_taken && one.code == model.run; };
  const std::size_t index = std::find_if(places.begin(), places.end(), is_free) - places.begin();
  places.resize(std::max(places.size(), index + 1));
  places[index] = {model.run, true};
  known->second = {&places, index, std::exchange(model.keeper.destroy, &forget_and_destroy)};
  return index;
}

}  // namespace

Subject subject_of(vb_model& model) {
  Subject subject;
  if (model.records_itself != 0) {
    call::check(writer().describe(model, &subject));
    return subject;
  }
  if (model.parameter_names != nullptr) {
    subject.parameters.assign(model.parameter_names, model.parameter_names + model.parameter_count);
  }
  if (model.wanted != nullptr) subject.object += static_cast<std::int64_t>(place_of_routine(model));
  return subject;
}

}  // namespace viewbridge::record
