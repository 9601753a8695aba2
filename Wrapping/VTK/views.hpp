// C buffers as VTK objects, without copying, and VTK's results as C buffers.
#pragma once

#include "guard.hpp"
#include "tomogauge/mesh.h"

#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

namespace tgw
{
vtkSmartPointer<vtkFloatArray> view_floats(const float *values, size_t count, int components);
vtkSmartPointer<vtkPoints> view_points(const float *xyz, size_t count);
vtkSmartPointer<vtkPolyData> view_mesh(const tg_mesh *mesh);
// Allocates nothing that grows with the mesh. `room` takes where each triangle starts, and their
// end.
vtkSmartPointer<vtkPolyData> view_mesh_to_write(const tg_mesh *mesh, int32_t *room);

// `data` must hold triangles only.
tg_mesh *copy_mesh(vtkPolyData *data);
} // namespace tgw
