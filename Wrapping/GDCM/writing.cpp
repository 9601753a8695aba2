#include "GDCM/writing.h"

#include "guard.hpp"

#include <gdcmSequenceOfItems.h>
#include <gdcmWriter.h>

#include <fstream>

namespace
{
gdcm::DataSet &add_item(gdcm::DataSet &set, gdcm::DataElement &sequence)
{
    if (!set.FindDataElement(sequence.GetTag())) {
        sequence.SetValue(*gdcm::SequenceOfItems::New());
        sequence.SetVLToUndefined();
        set.Insert(sequence);
    }
    auto items = set.GetDataElement(sequence.GetTag()).GetValueAsSQ();
    gdcm::Item item;
    item.SetVLToUndefined();
    items->AddItem(item);
    return items->GetItem(items->GetNumberOfItems()).GetNestedDataSet();
}

// Returns where it stopped: past the end of the item.
const tgw_element *fill(gdcm::DataSet &set, const tgw_element *next, const tgw_element *end)
{
    while (next < end && next->tag) {
        gdcm::DataElement element(gdcm::Tag(next->tag >> 16, next->tag & 0xffff));
        element.SetVR(gdcm::VR::GetVRType(next->vr));
        if (element.GetVR() == gdcm::VR::SQ) {
            next = fill(add_item(set, element), next + 1, end);
            continue;
        }
        element.SetByteValue(static_cast<const char *>(next->value), next->size);
        set.Replace(element);
        next++;
    }
    return next < end ? next + 1 : end;
}
} // namespace

tg_status tgw_dicom_write(const char *path, const tgw_element *elements, size_t count)
{
    auto write = [&] {
        std::ofstream stream(path, std::ios::binary);
        gdcm::Writer writer;
        fill(writer.GetFile().GetDataSet(), elements, elements + count);
        writer.GetFile().GetHeader().SetDataSetTransferSyntax(
            gdcm::TransferSyntax::ExplicitVRLittleEndian);
        writer.SetStream(stream);
        if (!stream || !writer.Write() || !stream.flush())
            throw std::runtime_error("a DICOM file could not be written; choose a place with room");
    };
    return tgw::guard(write, TG_ERROR_OUTPUT);
}
