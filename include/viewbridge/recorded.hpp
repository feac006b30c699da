#pragma once

#include <viewbridge/core/recorded.hpp>
#include <viewbridge/viewbridge.hpp>
