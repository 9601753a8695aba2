#include "VTK/views.hpp"

#include <vtkCellArray.h>
#include <vtkTypeInt32Array.h>

vtkSmartPointer<vtkFloatArray> tgw::view_floats(const float *values, size_t count, int components)
{
    auto array = vtkSmartPointer<vtkFloatArray>::New();
    array->SetNumberOfComponents(components);
    array->SetArray(const_cast<float *>(values), count * components, 1);
    return array;
}

vtkSmartPointer<vtkPoints> tgw::view_points(const float *xyz, size_t count)
{
    auto points = vtkSmartPointer<vtkPoints>::New();
    points->SetData(view_floats(xyz, count, 3));
    return points;
}

static vtkSmartPointer<vtkTypeInt32Array> view_corners(const tg_mesh *mesh)
{
    auto corners = vtkSmartPointer<vtkTypeInt32Array>::New();
    corners->SetArray(reinterpret_cast<int *>(mesh->triangles), 3 * mesh->triangle_count, 1);
    return corners;
}

static vtkSmartPointer<vtkPolyData> joined(vtkSmartPointer<vtkPolyData> data, const tg_mesh *mesh,
                                           vtkCellArray *triangles)
{
    data->SetPoints(
        tgw::view_points(reinterpret_cast<float *>(mesh->vertices), mesh->vertex_count));
    data->SetPolys(triangles);
    return data;
}

vtkSmartPointer<vtkPolyData> tgw::view_mesh(const tg_mesh *mesh)
{
    vtkNew<vtkCellArray> triangles;
    triangles->SetData(3, view_corners(mesh));
    return joined(vtkSmartPointer<vtkPolyData>::New(), mesh, triangles);
}

namespace
{
// Asked for its cells' types, as the writers do, a plain vtkPolyData first builds a table of them.
class Triangles : public vtkPolyData
{
  public:
    static Triangles *New()
    {
        auto *data = new Triangles;
        data->InitializeObjectBase();
        return data;
    }
    int GetCellType(vtkIdType) override
    {
        return VTK_TRIANGLE;
    }
};
} // namespace

vtkSmartPointer<vtkPolyData> tgw::view_mesh_to_write(const tg_mesh *mesh, int32_t *room)
{
    for (size_t t = 0; t <= mesh->triangle_count; t++)
        room[t] = static_cast<int32_t>(3 * t);
    vtkNew<vtkTypeInt32Array> starts;
    starts->SetArray(room, mesh->triangle_count + 1, 1);
    vtkNew<vtkCellArray> triangles;
    triangles->SetData(starts.Get(), view_corners(mesh).Get());
    return joined(vtkSmartPointer<Triangles>::New(), mesh, triangles);
}

tg_mesh *tgw::copy_mesh(vtkPolyData *data)
{
    vtkCellArray *triangles = data->GetPolys();
    size_t vertex_count = data->GetNumberOfPoints(), count = triangles->GetNumberOfCells();
    if (static_cast<size_t>(triangles->GetNumberOfConnectivityIds()) != 3 * count)
        throw std::runtime_error("the mesh has faces that are not triangles");
    tg_mesh *mesh = nullptr;
    if (tgw_caller.mesh_new(&mesh, vertex_count, count) != TG_OK)
        throw std::bad_alloc();
    auto *xyz = reinterpret_cast<float *>(mesh->vertices);

    if (vertex_count)
        view_floats(xyz, vertex_count, 3)
            ->InsertTuples(0, vertex_count, 0, data->GetPoints()->GetData());
    // VTK's own conversion between types is several times slower.
    if (auto *wide =
            vtkAOSDataArrayTemplate<vtkTypeInt64>::FastDownCast(triangles->GetConnectivityArray()))
        std::copy_n(wide->GetPointer(0), 3 * count, reinterpret_cast<uint32_t *>(mesh->triangles));
    else if (count)
        view_corners(mesh)->InsertTuples(0, 3 * count, 0, triangles->GetConnectivityArray());
    return mesh;
}
