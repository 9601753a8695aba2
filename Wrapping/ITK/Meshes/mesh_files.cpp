#include "ITK/Meshes/mesh_files.h"

#include "ITK/errors.hpp"

#include <itkBYUMeshIO.h>
#include <itkFreeSurferAsciiMeshIO.h>
#include <itkFreeSurferBinaryMeshIO.h>
#include <itkGiftiMeshIO.h>

namespace
{
using Component = itk::IOComponentEnum;
using Reading = void (itk::MeshIOBase::*)(void *);

itk::MeshIOBase::Pointer io_for(tgw_itk_mesh_format format)
{
    switch (format) {
    case TGW_BYU:
        return itk::BYUMeshIO::New().GetPointer();
    case TGW_GIFTI:
        return itk::GiftiMeshIO::New().GetPointer();
    case TGW_FREESURFER_BINARY:
        return itk::FreeSurferBinaryMeshIO::New().GetPointer();
    default:
        return itk::FreeSurferAsciiMeshIO::New().GetPointer();
    }
}

// The readers pass over the end of a file in silence. All bits set is NaN, or no vertex's number.
template <class Stored> std::vector<double> read_as(itk::MeshIOBase *io, Reading read, size_t count)
{
    std::vector<Stored> stored(count);
    std::memset(stored.data(), 0xff, count * sizeof(Stored));
    (io->*read)(stored.data());
    return {stored.begin(), stored.end()};
}

std::vector<double> read_numbers(itk::MeshIOBase *io, Reading read, Component type, size_t count)
{
    switch (type) {
    case Component::FLOAT:
        return read_as<float>(io, read, count);
    case Component::DOUBLE:
        return read_as<double>(io, read, count);
    case Component::INT:
    case Component::UINT:
        return read_as<uint32_t>(io, read, count);
    default:
        throw std::runtime_error("its type of number is not supported");
    }
}
} // namespace

tg_status tgw_itk_mesh_read(const char *path, tgw_itk_mesh_format format,
                            void (*take)(const void *bytes, size_t size))
{
    return tgw::itk_guard([&] {
        auto io = io_for(format);
        io->SetFileName(path);
        io->ReadMeshInformation();
        if (!io->GetUpdatePoints() || !io->GetUpdateCells() || io->GetPointDimension() != 3)
            throw std::runtime_error("it holds no surface");
        auto numbers = read_numbers(io, &itk::MeshIOBase::ReadPoints, io->GetPointComponentType(),
                                    3 * io->GetNumberOfPoints());
        take(numbers.data(), numbers.size() * sizeof(double));
        numbers = read_numbers(io, &itk::MeshIOBase::ReadCells, io->GetCellComponentType(),
                               io->GetCellBufferSize());
        take(numbers.data(), numbers.size() * sizeof(double));
    });
}
