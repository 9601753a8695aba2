// As the module loads, VTK is kept off the console and on the calling thread.
#include "guard.hpp"

#include <vtkLogger.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>
#include <vtkSMPTools.h>

namespace
{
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
        tgw::note_error(cause ? cause + 3 : text);
    }
};
} // namespace

tg_status tgw_set_up(void)
{
    return tgw::guard([] {
        vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
        vtkOutputWindow::SetInstance(vtkNew<ErrorCollector>());
        // VTK sets its factories up on first use, which is not safe from two threads.
        vtkObjectFactory::GetRegisteredFactories();
        // Work is shared out by OpenMP; a second pool would only fight it.
        vtkSMPTools::SetBackend("Sequential");
    });
}
