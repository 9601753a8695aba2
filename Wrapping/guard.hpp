// The one crossing from C++ to C: exceptions and library messages become a status.
#pragma once

#include "Core/core.h"

#include <functional>

namespace tgw
{
// Runs `body`. An exception, or an error that VTK reports on this thread, returns `failure` with
// its text as the message. Nothing reaches the console.
tg_status guard(const std::function<void()> &body, tg_status failure = TG_ERROR_INPUT);
} // namespace tgw
