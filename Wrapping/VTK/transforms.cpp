#include "VTK/transforms.h"

#include "VTK/views.hpp"

#include <vtkIterativeClosestPointTransform.h>
#include <vtkLandmarkTransform.h>
#include <vtkMatrix4x4.h>

tg_status tgw_landmark_transform(tg_transform *out, const float *from, const float *to,
                                 size_t count)
{
    return tgw::guard([&] {
        vtkNew<vtkLandmarkTransform> fit;
        fit->SetSourceLandmarks(tgw::view_points(from, count));
        fit->SetTargetLandmarks(tgw::view_points(to, count));
        fit->SetModeToRigidBody();
        memcpy(out->m, fit->GetMatrix()->GetData(), sizeof out->m);
    });
}

tg_status tgw_icp_transform(tg_transform *out, const float *points, size_t count,
                            const tg_mesh *target, int iterations)
{
    return tgw::guard([&] {
        vtkNew<vtkPolyData> source;
        source->SetPoints(tgw::view_points(points, count));
        vtkNew<vtkIterativeClosestPointTransform> fit;
        fit->SetSource(source);
        fit->SetTarget(tgw::view_mesh(target));
        fit->GetLandmarkTransform()->SetModeToRigidBody();
        fit->SetMaximumNumberOfLandmarks(static_cast<int>(count));
        fit->SetMaximumNumberOfIterations(iterations);
        memcpy(out->m, fit->GetMatrix()->GetData(), sizeof out->m);
    });
}
