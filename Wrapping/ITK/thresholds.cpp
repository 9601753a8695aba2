#include "ITK/thresholds.h"

#include "ITK/errors.hpp"

#include <itkConnectedThresholdImageFilter.h>
#include <itkHistogram.h>
#include <itkOtsuMultipleThresholdsCalculator.h>

tg_status tgw_otsu(double *levels, int classes, const uint64_t *counts, size_t bins)
{
    return tgw::itk_guard([&] {
        using Histogram = itk::Statistics::Histogram<double>;
        auto histogram = Histogram::New();
        Histogram::SizeType size(1);
        Histogram::MeasurementVectorType low(1), high(1);
        size[0] = bins;
        low[0] = 0;
        high[0] = static_cast<double>(bins);
        histogram->SetMeasurementVectorSize(1);
        histogram->Initialize(size, low, high);
        for (size_t bin = 0; bin < bins; bin++)
            histogram->SetFrequency(bin, counts[bin]);
        auto otsu = itk::OtsuMultipleThresholdsCalculator<Histogram>::New();
        otsu->SetInputHistogram(histogram);
        otsu->SetNumberOfThresholds(classes - 1);
        otsu->ReturnBinMidpointOff();
        otsu->Compute();
        std::copy_n(otsu->GetOutput().begin(), classes - 1, levels);
    });
}

tg_status tgw_connected_threshold(uint8_t *voxels, const int64_t size[3], const int64_t *seeds,
                                  size_t seed_count)
{
    return tgw::itk_guard([&] {
        using Image = itk::Image<uint8_t, 3>;
        Image::SizeType extent;
        std::copy_n(size, 3, extent.begin());
        size_t count = size[0] * size[1] * size[2];
        auto image = Image::New();
        image->SetRegions(extent);
        image->GetPixelContainer()->SetImportPointer(voxels, count, false);
        auto grower = itk::ConnectedThresholdImageFilter<Image, Image>::New();
        grower->SetInput(image);
        grower->SetLower(1);
        grower->SetUpper(1);
        for (size_t i = 0; i < seed_count; i++)
            grower->AddSeed({{seeds[3 * i], seeds[3 * i + 1], seeds[3 * i + 2]}});
        grower->Update();
        std::copy_n(grower->GetOutput()->GetBufferPointer(), count, voxels);
    });
}
