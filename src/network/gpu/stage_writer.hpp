// Writes the source of one stage. Nothing in it comes from a file but numbers.
#pragma once

#include <string>

#include "network/gpu/constants.hpp"
#include "network/gpu/fields.hpp"
#include "network/gpu/schedule.hpp"

namespace viewbridge::network::gpu {

/// The body has no places in it, but reads them from `p`. So the steps of an unrolled loop have the
/// same body, which is compiled once.
struct StageText {
  std::string body;
  std::vector<std::uint32_t> parameters;
};

StageText write_stage(const Stages& stages, const Schedule& schedule,
                      const std::vector<Form>& forms, std::size_t which, Constants& constants);

}  // namespace viewbridge::network::gpu
