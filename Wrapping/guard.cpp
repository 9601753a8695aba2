#include "guard.hpp"

#include "setup.h"

#include <gdcmTrace.h>
#include <itkMultiThreaderBase.h>
#include <itkObject.h>
#include <vtkLogger.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>
#include <vtkSMPTools.h>

#include <string>

namespace
{
thread_local std::string vtk_error;

class ErrorCollector : public vtkOutputWindow
{
  public:
    static ErrorCollector *New()
    {
        auto *collector = new ErrorCollector;
        collector->InitializeObjectBase();
        return collector;
    }
    void DisplayText(const char *) override
    {
    }
    // The legacy readers only warn of a file that is cut short.
    void DisplayGenericWarningText(const char *text) override
    {
        if (const char *cause = strstr(text, "Error reading"))
            DisplayErrorText(cause);
    }
    // VTK's text opens with its own source line and the object's address.
    void DisplayErrorText(const char *text) override
    {
        const char *cause = strstr(text, "): ");
        if (vtk_error.empty()) {
            vtk_error = cause ? cause + 3 : text;
            vtk_error.erase(vtk_error.find_last_not_of(" \n") + 1);
        }
    }
};

bool silence_libraries()
{
    vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
    vtkOutputWindow::SetInstance(vtkNew<ErrorCollector>());
    // VTK sets its factories up on first use, which is not safe from two threads.
    vtkObjectFactory::GetRegisteredFactories();
    // Work is shared out by OpenMP; a second pool would only fight it.
    vtkSMPTools::SetBackend("Sequential");
    itk::Object::GlobalWarningDisplayOff();
    itk::MultiThreaderBase::SetGlobalDefaultThreader(
        itk::MultiThreaderBase::ThreaderEnum::Platform);
    itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(1);
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    return true;
}
} // namespace

tg_status tgw::guard(const std::function<void()> &body, tg_status failure)
{
    try {
        [[maybe_unused]] static const bool silenced = silence_libraries();

        vtk_error.clear();
        body();
        return vtk_error.empty() ? TG_OK : tg__fail(failure, "%s", vtk_error.c_str());
    } catch (const std::bad_alloc &) {
        return tg__fail(TG_ERROR_MEMORY, "not enough memory; use a smaller input or free some");
    } catch (const itk::ExceptionObject &error) {
        return tg__fail(failure, "%s", error.GetDescription());
    } catch (const std::exception &error) {
        return tg__fail(failure, "%s", error.what());
    } catch (...) {
        return tg__fail(failure, "a library failed without saying why");
    }
}

tg_status tgw_set_up(void)
{
    return tgw::guard([] {});
}
