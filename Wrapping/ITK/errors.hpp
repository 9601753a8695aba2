#pragma once

#include "guard.hpp"

#include <itkMacro.h>

namespace tgw
{
// The guard, less the source line with which ITK's exceptions open.
inline tg_status itk_guard(const std::function<void()> &body, tg_status failure = TG_ERROR_INPUT)
{
    return guard(
        [&] {
            try {
                body();
            } catch (const itk::ExceptionObject &error) {
                throw std::runtime_error(error.GetDescription());
            }
        },
        failure);
}
} // namespace tgw
