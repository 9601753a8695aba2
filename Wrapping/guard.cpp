#include "guard.hpp"

#include <mutex>
#include <string>

namespace
{
thread_local std::string noted_error;

class Loan
{
  public:
    static inline void (*borrow)(), (*give_back)();

    Loan()
    {
        const std::lock_guard<std::mutex> locked(lock);
        if (borrow && calls++ == 0)
            borrow();
    }
    ~Loan()
    {
        const std::lock_guard<std::mutex> locked(lock);
        if (give_back && --calls == 0)
            give_back();
    }

  private:
    static inline std::mutex lock;
    static inline int calls;
};

tg_status fail(tg_status status, const char *message)
{
    tgw_caller.set_error("%s", message);
    return status;
}
} // namespace

void tgw::while_guarded(void (*borrow)(), void (*give_back)())
{
    Loan::borrow = borrow;
    Loan::give_back = give_back;
}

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
        const Loan settings;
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
