#pragma once

#include <viewbridge/core/guard.hpp>
#include <viewbridge/viewbridge.hpp>
