#pragma once

#include <viewbridge/core/shadow.hpp>
#include <viewbridge/viewbridge.hpp>
