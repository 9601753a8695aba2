// During our calls GDCM is kept off the console.
#include "guard.hpp"

#include <gdcmTrace.h>

namespace
{
bool host_shows_warnings, host_shows_errors;

void borrow()
{
    host_shows_warnings = gdcm::Trace::GetWarningFlag();
    host_shows_errors = gdcm::Trace::GetErrorFlag();
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
}

void give_back()
{
    gdcm::Trace::SetWarning(host_shows_warnings);
    gdcm::Trace::SetError(host_shows_errors);
}
} // namespace

tg_status tgw_set_up(void)
{
    tgw::while_guarded(borrow, give_back);
    return TG_OK;
}
