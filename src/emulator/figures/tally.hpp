// Figures in the form of the C interface.
#pragma once

#include <viewbridge/abi.h>

#include <string>

#include "emulator/figures/figures.hpp"

namespace viewbridge::emulator {

/// Each gives a new reference.
vb_tally* tally_of(const Counts& counts);
vb_tally* tally_of(const Figures& figures);

void save(const vb_tally& tally, const std::string& path);

}  // namespace viewbridge::emulator
