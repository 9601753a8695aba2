// During our calls ITK is kept off the console and on the calling thread.
#include "guard.hpp"

#include <itkMultiThreaderBase.h>
#include <itkObject.h>

namespace
{
using Threads = itk::MultiThreaderBase;

struct Settings {
    bool warns;
    Threads::ThreaderEnum threader;
    itk::ThreadIdType threads;
} hosts;

void apply(const Settings &settings)
{
    itk::Object::SetGlobalWarningDisplay(settings.warns);
    Threads::SetGlobalDefaultThreader(settings.threader);
    Threads::SetGlobalDefaultNumberOfThreads(settings.threads);
}

void borrow()
{
    hosts = {itk::Object::GetGlobalWarningDisplay(), Threads::GetGlobalDefaultThreader(),
             Threads::GetGlobalDefaultNumberOfThreads()};
    apply({false, Threads::ThreaderEnum::Platform, 1});
}
} // namespace

tg_status tgw_set_up(void)
{
    tgw::while_guarded(borrow, [] { apply(hosts); });
    return TG_OK;
}
