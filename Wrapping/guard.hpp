// The one crossing from C++ to C: exceptions and library messages become a status.
#pragma once

#include "caller.h"

#include <cstring>
#include <functional>
#include <stdexcept>

namespace tgw
{
// Runs `body`. An exception, or an error noted on this thread, returns `failure` with its text as
// the message.
tg_status guard(const std::function<void()> &body, tg_status failure = TG_ERROR_INPUT);

// A library's process-wide settings belong to the program that hosts us. `borrow` is called as the
// first of this module's guarded calls begins, and `give_back` as the last one ends.
void while_guarded(void (*borrow)(), void (*give_back)());

// For a library that reports errors and carries on. The first one counts.
void note_error(const char *text);
} // namespace tgw
