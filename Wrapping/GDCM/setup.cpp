// As the module loads, GDCM is kept off the console.
#include "caller.h"

#include <gdcmTrace.h>

tg_status tgw_set_up(void)
{
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    return TG_OK;
}
