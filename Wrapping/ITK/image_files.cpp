#include "ITK/image_files.h"

#include "ITK/errors.hpp"

#include <itkBMPImageIO.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>

#include <algorithm>

namespace
{
using Component = itk::IOComponentEnum;

// In the order of tgw_scalar.
constexpr Component COMPONENTS[] = {Component::UCHAR,     Component::CHAR,     Component::USHORT,
                                    Component::SHORT,     Component::UINT,     Component::INT,
                                    Component::ULONGLONG, Component::LONGLONG, Component::FLOAT,
                                    Component::DOUBLE};

tgw_scalar scalar_of(Component component)
{
    if (component == Component::ULONG || component == Component::LONG)
        return component == Component::LONG ? TGW_INT64 : TGW_UINT64;
    const auto *found = std::find(std::begin(COMPONENTS), std::end(COMPONENTS), component);
    if (found == std::end(COMPONENTS))
        throw std::runtime_error("its pixel type is not supported");
    return static_cast<tgw_scalar>(found - COMPONENTS);
}

itk::ImageIOBase::Pointer io_for(tgw_image_format format)
{
    switch (format) {
    case TGW_NRRD:
        return itk::NrrdImageIO::New().GetPointer();
    case TGW_NIFTI:
        return itk::NiftiImageIO::New().GetPointer();
    case TGW_META:
        return itk::MetaImageIO::New().GetPointer();

    case TGW_PNG:
        return itk::PNGImageIO::New().GetPointer();
    default:
        return itk::BMPImageIO::New().GetPointer();
    }
}

template <class Reader> void take_palette(tgw_palette *palette, itk::ImageIOBase *io)
{
    auto *reader = dynamic_cast<Reader *>(io);
    if (!reader)
        return;
    const auto &colours = reader->GetColorPalette();
    palette->is_present = !colours.empty();
    for (size_t i = 0; i < std::min(colours.size(), std::size(palette->colours)); i++)
        std::copy_n(colours[i].begin(), 3, palette->colours[i]);
}

void choose_everything(itk::ImageIOBase *io)
{
    itk::ImageIORegion region(io->GetNumberOfDimensions());
    for (unsigned axis = 0; axis < io->GetNumberOfDimensions(); axis++)
        region.SetSize(axis, io->GetDimensions(axis));
    io->SetIORegion(region);
}
} // namespace

tg_status tgw_image_read(tgw_image *header, void *pixels, tgw_palette *palette, const char *path,
                         tgw_image_format format)
{
    return tgw::itk_guard([&] {
        auto io = io_for(format);
        io->SetFileName(path);
        io->SetExpandRGBPalette(false);
        io->ReadImageInformation();
        int dimensions = io->GetNumberOfDimensions();
        const tg_grid one_voxel = {{1, 1, 1}, {1, 1, 1}, {}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        *header = {one_voxel, dimensions, 1, static_cast<int>(io->GetNumberOfComponents()),
                   scalar_of(io->GetComponentType())};
        for (int axis = 3; axis < dimensions; axis++)
            header->frames *= io->GetDimensions(axis);
        for (int axis = 0; axis < std::min(dimensions, 3); axis++) {
            header->grid.size[axis] = io->GetDimensions(axis);
            header->grid.spacing_mm[axis] = io->GetSpacing(axis);
            header->grid.origin_mm[axis] = io->GetOrigin(axis);
            for (int row = 0; row < std::min(dimensions, 3); row++)
                header->grid.direction[row][axis] = io->GetDirection(axis).at(row);
        }
        if (pixels) {
            choose_everything(io);
            io->Read(pixels);
        }
        if (palette && io->GetIsReadAsScalarPlusPalette()) {
            take_palette<itk::PNGImageIO>(palette, io);
            take_palette<itk::BMPImageIO>(palette, io);
        }
    });
}

tg_status tgw_image_write(const char *path, tgw_image_format format, const tg_grid *grid,
                          tgw_scalar scalar, const void *pixels, const char *const *fields)
{
    auto write = [&] {
        auto io = io_for(format);
        io->SetFileName(path);
        io->SetNumberOfDimensions(3);
        io->SetComponentType(COMPONENTS[scalar]);
        for (int axis = 0; axis < 3; axis++) {
            io->SetDimensions(axis, grid->size[axis]);
            io->SetSpacing(axis, grid->spacing_mm[axis]);
            io->SetOrigin(axis, grid->origin_mm[axis]);
            io->SetDirection(axis,
                             std::vector<double>{grid->direction[0][axis], grid->direction[1][axis],
                                                 grid->direction[2][axis]});
        }
        for (const char *const *field = fields; *field; field += 2)
            itk::EncapsulateMetaData<std::string>(io->GetMetaDataDictionary(), field[0], field[1]);
        choose_everything(io);
        io->Write(pixels);
    };
    return tgw::itk_guard(write, TG_ERROR_OUTPUT);
}
