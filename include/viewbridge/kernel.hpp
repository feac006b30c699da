// What the header of a network that runs inside a kernel includes. See viewbridge_add_model.
#pragma once

#include <viewbridge/core.hpp>
#include <viewbridge/kernel/layer.hpp>
#include <viewbridge/kernel/model.hpp>
#include <viewbridge/kernel/steps.hpp>
