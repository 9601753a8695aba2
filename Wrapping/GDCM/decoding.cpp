#include "GDCM/decoding.h"

#include "guard.hpp"

#include <gdcmImage.h>
#include <gdcmSequenceOfFragments.h>

tg_status tgw_dicom_decode(void *pixels, const tgw_frame_format *format, const char *stream,
                           size_t size)
{
    return tgw::guard([&] {
        gdcm::Fragment fragment;
        fragment.SetByteValue(stream, size);
        gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
        fragments->AddFragment(fragment);
        gdcm::Image image;
        image.GetDataElement().SetTag(gdcm::Tag(0x7fe0, 0x0010));
        image.GetDataElement().SetValue(*fragments);
        image.SetNumberOfDimensions(2);
        image.SetColumns(format->columns);
        image.SetRows(format->rows);
        image.SetPixelFormat(gdcm::PixelFormat(1, format->bits_allocated, format->bits_stored,
                                               format->high_bit, format->is_signed));
        image.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
        image.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(format->syntax));
        size_t expected = image.GetBufferLength();
        if (!image.GetBuffer(static_cast<char *>(pixels)) || image.GetBufferLength() != expected)
            throw std::runtime_error("its pixels cannot be decoded");
    });
}
