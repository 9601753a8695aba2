#include "ITK/staple.h"

#include "ITK/errors.hpp"

#include <itkImage.h>
#include <itkSTAPLEImageFilter.h>

#include <algorithm>

tg_status tgw_staple(float *probabilities, const uint8_t *votes, size_t raters, size_t count,
                     unsigned most_iterations)
{
    // Voxels are independent, so one row stands for the volume.
    using Votes = itk::Image<uint8_t, 2>;
    return tgw::itk_guard([&] {
        auto filter = itk::STAPLEImageFilter<Votes, itk::Image<double, 2>>::New();
        for (size_t rater = 0; rater < raters; rater++) {
            auto image = Votes::New();
            image->SetRegions(Votes::SizeType{{count, 1}});
            image->GetPixelContainer()->SetImportPointer(
                const_cast<uint8_t *>(votes) + rater * count, count);
            filter->SetInput(rater, image);
        }
        filter->SetForegroundValue(1);
        filter->SetMaximumIterations(most_iterations);
        filter->Update();
        std::copy_n(filter->GetOutput()->GetBufferPointer(), count, probabilities);
    });
}
