// As the module loads, ITK is kept off the console and on the calling thread.
#include "ITK/errors.hpp"

#include <itkMultiThreaderBase.h>
#include <itkObject.h>

tg_status tgw_set_up(void)
{
    return tgw::itk_guard([] {
        itk::Object::GlobalWarningDisplayOff();
        itk::MultiThreaderBase::SetGlobalDefaultThreader(
            itk::MultiThreaderBase::ThreaderEnum::Platform);
        itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(1);
    });
}
