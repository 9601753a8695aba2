#include "VTK/surfaces.h"

#include "VTK/views.hpp"

#include <vtkPlatonicSolidSource.h>
#include <vtkSmoothPolyDataFilter.h>
#include <vtkWindowedSincPolyDataFilter.h>

namespace
{
tg_mesh *run(vtkPolyDataAlgorithm *filter, vtkDataObject *input)
{
    filter->SetInputData(input);
    filter->Update();
    return tgw::copy_mesh(filter->GetOutput());
}
} // namespace

tg_status tgw_smooth_laplacian(tg_mesh **out, const tg_mesh *mesh, int iterations,
                               double relaxation)
{
    return tgw::guard([&] {
        vtkNew<vtkSmoothPolyDataFilter> smoother;
        smoother->SetNumberOfIterations(iterations);
        smoother->SetRelaxationFactor(relaxation);
        *out = run(smoother, tgw::view_mesh(mesh));
    });
}

tg_status tgw_smooth_sinc(tg_mesh **out, const tg_mesh *mesh, int iterations, double pass_band)
{
    return tgw::guard([&] {
        vtkNew<vtkWindowedSincPolyDataFilter> smoother;
        smoother->SetNumberOfIterations(iterations);
        smoother->SetPassBand(pass_band);
        smoother->NormalizeCoordinatesOn();
        *out = run(smoother, tgw::view_mesh(mesh));
    });
}

tg_status tgw_icosahedron(tg_mesh **out)
{
    return tgw::guard([&] {
        vtkNew<vtkPlatonicSolidSource> solid;
        solid->SetSolidTypeToIcosahedron();
        solid->Update();
        *out = tgw::copy_mesh(solid->GetOutput());
    });
}
