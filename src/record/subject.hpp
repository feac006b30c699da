#pragma once

#include <viewbridge/abi.h>

#include "record/writer.hpp"

namespace viewbridge::record {

/// Routines that have one name are numbered from 1, in the order of their first calls. A file is
/// the same object however often it is opened.
Subject subject_of(vb_model& model);

}  // namespace viewbridge::record
