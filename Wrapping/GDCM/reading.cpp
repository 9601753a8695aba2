#include "GDCM/reading.h"

#include "guard.hpp"

#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>

#include <fstream>

struct tgw_dicom {
    std::ifstream stream;
    gdcm::Reader reader;
};

namespace
{
const gdcm::Tag PIXEL_DATA(0x7fe0, 0x0010);

const tgw_dataset *handle_of(const gdcm::DataSet &set)
{
    return reinterpret_cast<const tgw_dataset *>(&set);
}

const gdcm::DataElement *find(const tgw_dataset *handle, uint32_t number)
{
    const auto *set = reinterpret_cast<const gdcm::DataSet *>(handle);
    gdcm::Tag tag(number >> 16, number & 0xffff);
    return set && set->FindDataElement(tag) ? &set->GetDataElement(tag) : nullptr;
}
} // namespace

tg_status tgw_dicom_open(tgw_dicom **out, int64_t *stopped_at, const char *path, bool with_pixels)
{
    auto *dicom = *out = new tgw_dicom;
    return tgw::guard([&] {
        dicom->stream.open(path, std::ios::binary);
        dicom->reader.SetStream(dicom->stream);
        if (!(with_pixels ? dicom->reader.Read()
                          : dicom->reader.ReadUpToTag(PIXEL_DATA, {PIXEL_DATA})))
            throw std::runtime_error("its header cannot be read");
        dicom->stream.clear();
        *stopped_at = dicom->stream.tellg();
    });
}

void tgw_dicom_close(tgw_dicom *dicom)
{
    delete dicom;
}

const tgw_dataset *tgw_dicom_meta(const tgw_dicom *dicom)
{
    return handle_of(dicom->reader.GetFile().GetHeader());
}

const tgw_dataset *tgw_dicom_data(const tgw_dicom *dicom)
{
    return handle_of(dicom->reader.GetFile().GetDataSet());
}

const char *tgw_dicom_value(size_t *size, const tgw_dataset *set, uint32_t tag)
{
    const gdcm::DataElement *element = find(set, tag);
    const gdcm::ByteValue *value = element ? element->GetByteValue() : nullptr;
    *size = value ? static_cast<uint32_t>(value->GetLength()) : 0;
    return *size ? value->GetPointer() : nullptr;
}

const tgw_dataset *tgw_dicom_item(const tgw_dataset *set, uint32_t tag, size_t index)
{
    const gdcm::DataElement *element = find(set, tag);
    gdcm::SmartPointer<gdcm::SequenceOfItems> items;
    if (element)
        tgw::guard([&] { items = element->GetValueAsSQ(); });
    if (!items || index >= items->GetNumberOfItems())
        return nullptr;
    // With implicit VR the items were parsed just now; the element keeps them alive.
    const_cast<gdcm::DataElement *>(element)->SetValue(*items);
    return handle_of(items->GetItem(index + 1).GetNestedDataSet());
}
