#include "guard.hpp"

#include <string>

namespace
{
thread_local std::string noted_error;

tg_status fail(tg_status status, const char *message)
{
    tgw_caller.set_error("%s", message);
    return status;
}
} // namespace

void tgw::note_error(const char *text)
{
    if (noted_error.empty()) {
        noted_error = text;
        noted_error.erase(noted_error.find_last_not_of(" \n") + 1);
    }
}

tg_status tgw::guard(const std::function<void()> &body, tg_status failure)
{
    try {
        noted_error.clear();
        body();
        return noted_error.empty() ? TG_OK : fail(failure, noted_error.c_str());
    } catch (const std::bad_alloc &) {
        return fail(TG_ERROR_MEMORY, "not enough memory; use a smaller input or free some");
    } catch (const std::exception &error) {
        return fail(failure, error.what());
    } catch (...) {
        return fail(failure, "a library failed without saying why");
    }
}
