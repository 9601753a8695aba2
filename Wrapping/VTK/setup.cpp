// During our calls VTK is kept off the console and on the calling thread.
#include "guard.hpp"

#include <vtkObjectFactory.h>
#include <vtkSMPTools.h>

#include <string>

namespace
{
int host_shows_messages;
std::string host_backend;

void borrow()
{
    host_shows_messages = vtkObject::GetGlobalWarningDisplay();
    host_backend = vtkSMPTools::GetBackend();
    vtkObject::GlobalWarningDisplayOff();
    // Work is shared out by OpenMP; a second pool would only fight it.
    vtkSMPTools::SetBackend("Sequential");
}

void give_back()
{
    vtkObject::SetGlobalWarningDisplay(host_shows_messages);
    vtkSMPTools::SetBackend(host_backend.c_str());
}
} // namespace

tg_status tgw_set_up(void)
{
    // VTK sets its factories up on first use, which is not safe from two threads.
    tg_status status = tgw::guard([] { vtkObjectFactory::GetRegisteredFactories(); });
    tgw::while_guarded(borrow, give_back);
    return status;
}
