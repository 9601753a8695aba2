#include "VTK/mesh_files.h"

#include "VTK/views.hpp"

#include <vtkDataSetSurfaceFilter.h>
#include <vtkErrorCode.h>
#include <vtkFieldData.h>
#include <vtkIdList.h>
#include <vtkOutputWindow.h>
#include <vtkPointData.h>
#include <vtkPolyDataReader.h>
#include <vtkPolyDataWriter.h>
#include <vtkPolygon.h>
#include <vtkStringArray.h>
#include <vtkTriangleFilter.h>
#include <vtkUnstructuredGridReader.h>
#include <vtkXMLPolyDataReader.h>
#include <vtkXMLPolyDataWriter.h>

#include <array>

namespace
{
using Take = void (*)(const tgw_block *, const void *, size_t);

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

template <class Reader> vtkSmartPointer<vtkPolyData> read_with(const char *path)
{
    vtkNew<Reader> reader;
    reader->SetFileName(path);
    reader->Update();
    if (reader->GetErrorCode())
        throw std::runtime_error(vtkErrorCode::GetStringFromErrorCode(reader->GetErrorCode()));
    return reader->GetOutput();
}

// Many programs save a surface as an unstructured grid; one of solid cells gives its boundary.
vtkSmartPointer<vtkPolyData> read_legacy(const char *path)
{
    vtkNew<vtkUnstructuredGridReader> reader;
    reader->SetFileName(path);
    if (!reader->IsFileUnstructuredGrid())
        return read_with<vtkPolyDataReader>(path);
    vtkNew<vtkDataSetSurfaceFilter> boundary;
    boundary->SetInputConnection(reader->GetOutputPort());
    boundary->Update();
    return boundary->GetOutput();
}

vtkSmartPointer<vtkPolyData> as_triangles(vtkPolyData *data)
{
    if (data->GetNumberOfStrips() == 0 && data->GetPolys()->IsHomogeneous() == 3)
        return data;
    vtkNew<vtkTriangleFilter> cutter;
    cutter->SetInputData(data);
    cutter->Update();
    return cutter->GetOutput();
}

// Doubles are moved before they become floats. Returns where zero then lies.
std::array<double, 3> centre_if_far(vtkPolyData *data, double far)
{
    std::array<double, 3> origin{};
    vtkPoints *points = data->GetPoints();
    if (data->GetNumberOfPoints() == 0 || points->GetDataType() != VTK_DOUBLE)
        return origin;
    auto *xyz = static_cast<double *>(points->GetVoidPointer(0));
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = std::abs(xyz[axis]) > far ? std::round(xyz[axis]) : 0;
    for (vtkIdType i = 0; i < 3 * data->GetNumberOfPoints(); i++)
        xyz[i] -= origin[i % 3];
    return origin;
}

void hand_over(Take take, vtkFieldData *arrays, tgw_block_kind kind)
{
    for (int i = 0; i < arrays->GetNumberOfArrays(); i++) {
        vtkSmartPointer<vtkDataArray> array = arrays->GetArray(i);
        if (!array || !array->GetName())
            continue;
        tgw_block block = {kind, static_cast<size_t>(array->GetNumberOfTuples()),
                           array->GetNumberOfComponents(), array->GetDataType() == VTK_DOUBLE, ""};
        snprintf(block.name, sizeof block.name, "%s", array->GetName());
        if (!block.is_double && array->GetDataType() != VTK_FLOAT) {
            vtkNew<vtkFloatArray> floats;
            floats->DeepCopy(array);
            array = floats;
        }
        take(&block, array->GetVoidPointer(0), array->GetDataSize() * array->GetDataTypeSize());
    }
}

vtkSmartPointer<vtkDataArray> view_block(const tgw_block &block, const void *values)
{
    auto array = vtk::TakeSmartPointer(
        vtkDataArray::CreateDataArray(block.is_double ? VTK_DOUBLE : VTK_FLOAT));
    array->SetNumberOfComponents(block.components);
    array->SetVoidArray(const_cast<void *>(values), block.tuples * block.components, 1);
    array->SetName(block.name);
    return array;
}

template <class Writer> void write_with(Writer *writer, vtkPolyData *data, const char *path)
{
    writer->SetInputData(data);
    writer->SetFileName(path);
    if (!writer->Write() || writer->GetErrorCode())
        throw std::runtime_error("the mesh could not be written");
}
} // namespace

tg_status tgw_mesh_read(const char *path, tgw_mesh_format format, bool with_arrays, double far,
                        Take take)
{
    return tgw::guard([&] {
        vtkOutputWindow::SetInstance(vtkNew<ErrorCollector>());
        vtkObject::GlobalWarningDisplayOn();
        auto data =
            format == TGW_LEGACY ? read_legacy(path) : read_with<vtkXMLPolyDataReader>(path);
        tgw_block origin = {TGW_ORIGIN, 1, 3, true, ""};
        take(&origin, centre_if_far(data, far).data(), sizeof(double[3]));
        std::unique_ptr<tg_mesh, void (*)(tg_mesh *)> mesh(tgw::copy_mesh(as_triangles(data)),
                                                           tgw_caller.mesh_free);
        tgw_block block = {TGW_VERTICES, mesh->vertex_count, 3, false, ""};
        take(&block, mesh->vertices, block.tuples * sizeof *mesh->vertices);
        block = {TGW_TRIANGLES, mesh->triangle_count, 3, false, ""};
        take(&block, mesh->triangles, block.tuples * sizeof *mesh->triangles);
        auto *space = vtkStringArray::SafeDownCast(data->GetFieldData()->GetAbstractArray("SPACE"));
        block.kind = TGW_SPACE;
        if (space && space->GetNumberOfValues() > 0)
            take(&block, space->GetValue(0).data(), space->GetValue(0).size());
        if (with_arrays) {
            hand_over(take, data->GetPointData(), TGW_VERTEX_DATA);
            hand_over(take, data->GetFieldData(), TGW_FIELD);
        }
    });
}

tg_status tgw_mesh_write(const char *path, tgw_mesh_format format, const tg_mesh *mesh,
                         const tgw_block *blocks, const void *const *values, size_t block_count,
                         int32_t *room)
{
    auto write = [&] {
        auto data = tgw::view_mesh_to_write(mesh, room);
        for (size_t i = 0; i < block_count; i++) {
            auto array = view_block(blocks[i], values[i]);
            if (blocks[i].kind == TGW_FIELD)
                data->GetFieldData()->AddArray(array);
            else if (data->GetPointData()->GetNumberOfArrays() == 0 && blocks[i].components <= 4)
                data->GetPointData()->SetScalars(array);
            else
                data->GetPointData()->AddArray(array);
        }
        if (format == TGW_LEGACY) {
            vtkNew<vtkPolyDataWriter> writer;
            writer->SetFileTypeToBinary();
            writer->SetFileVersion(vtkDataWriter::VTK_LEGACY_READER_VERSION_4_2);
            writer->SetHeader("Tomogauge output. SPACE=LPS");
            return write_with(writer.Get(), data, path);
        }
        vtkNew<vtkStringArray> space;
        space->SetName("SPACE");
        space->InsertNextValue("LPS");
        data->GetFieldData()->AddArray(space);
        vtkNew<vtkXMLPolyDataWriter> writer;
        writer->SetDataModeToAppended();
        writer->EncodeAppendedDataOff();
        writer->SetCompressorTypeToNone();
        writer->SetHeaderTypeToUInt64();
        writer->SetBlockSize(1 << 20);
        write_with(writer.Get(), data, path);
    };
    return tgw::guard(write, TG_ERROR_OUTPUT);
}

tg_status tgw_triangulate(uint32_t *triangles, size_t *made, const float *vertices,
                          const uint32_t *corners, size_t count)
{
    return tgw::guard([&] {
        vtkNew<vtkPolygon> polygon;
        for (size_t i = 0; i < count; i++) {
            polygon->GetPointIds()->InsertNextId(i);
            polygon->GetPoints()->InsertNextPoint(vertices + 3 * static_cast<size_t>(corners[i]));
        }
        vtkNew<vtkIdList> cut;
        vtkNew<vtkPoints> unused;
        if (!polygon->Triangulate(0, cut, unused) ||
            static_cast<size_t>(cut->GetNumberOfIds()) > 3 * (count - 2))
            return;
        for (vtkIdType i = 0; i < cut->GetNumberOfIds(); i++)
            triangles[i] = corners[cut->GetId(i)];
        *made = cut->GetNumberOfIds() / 3;
    });
}
