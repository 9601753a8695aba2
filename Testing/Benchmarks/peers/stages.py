"""The main job and its stages, scripted from SimpleITK, VTK, Open3D and scikit-learn.

Each stage takes the fastest route that we found in those tools, and imports only what it needs.
"""
import sys
from typing import Any

import numpy as np


def read_series(folder: str) -> Any:
    import SimpleITK as sitk
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder))


def voxels_of(image: Any) -> Any:
    import SimpleITK as sitk
    return sitk.GetArrayViewFromImage(image)


def otsu_level(voxels: Any) -> int:
    import SimpleITK as sitk
    otsu = sitk.OtsuThresholdImageFilter()
    otsu.Execute(sitk.GetImageFromArray(voxels[::4, ::4, ::4]))
    return int(otsu.GetThreshold())


def mixture_level(voxels: Any) -> int:
    from sklearn.mixture import GaussianMixture
    mixture = GaussianMixture(2, random_state=0).fit(voxels[::9, ::9, ::9].reshape(-1, 1) * 1.0)
    values = np.arange(*np.sort(mixture.means_.ravel()))
    return int(values[mixture.predict(values[:, None]) == mixture.means_.argmax()].min())


def cropped(image: Any, level: int) -> Any:
    solid = voxels_of(image)[::4, ::4, ::4] > level
    ends = [4 * np.flatnonzero(solid.any(others))[[0, -1]] for others in ((0, 1), (0, 2), (1, 2))]
    return image[tuple(slice(max(int(low) - 12, 0), int(high) + 12) for low, high in ends)]


def surface_of(image: Any, level: int) -> Any:
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D
    grid = vtkImageData(dimensions=image.GetSize(), spacing=image.GetSpacing(),
                        origin=image.GetOrigin())
    grid.GetPointData().SetScalars(numpy_to_vtk(voxels_of(image).reshape(-1)))
    contour = vtkFlyingEdges3D(input_data=grid, compute_normals=False, compute_scalars=False)
    contour.SetValue(0, level + 0.5)
    contour.Update()
    return contour.GetOutput()


def arrays_of(surface: Any) -> tuple[Any, Any]:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    corners = vtk_to_numpy(surface.GetPolys().GetConnectivityArray())
    return vtk_to_numpy(surface.GetPoints().GetData()), corners.reshape(-1, 3).astype(np.uint32)


def read_stl(path: str) -> Any:
    from vtkmodules.vtkIOGeometry import vtkSTLReader
    reader = vtkSTLReader(file_name=path)
    reader.Update()
    return reader.GetOutput()


def pose_between(moving: Any, fixed: Any) -> Any:
    import open3d as o3d
    tools = o3d.pipelines.registration
    near = o3d.geometry.KDTreeSearchParamKNN
    dense = [o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points[::step].astype(float)))
             for points, step in ((moving, 8), (fixed, 4))]
    sparse = [cloud.voxel_down_sample(1.0) for cloud in dense]
    for cloud in (*sparse, dense[1]):
        cloud.estimate_normals(near(16))
    features = [tools.compute_fpfh_feature(cloud, near(80)) for cloud in sparse]
    rough = tools.registration_ransac_based_on_feature_matching(
        *sparse, *features, True, 1.5, checkers=[tools.CorrespondenceCheckerBasedOnEdgeLength()])
    return tools.registration_icp(*dense, 0.5, rough.transformation,
                                  tools.TransformationEstimationPointToPlane()).transformation


def mean_distance(first: tuple[Any, Any], second: tuple[Any, Any]) -> float:
    import open3d as o3d
    total = 0.0
    for (points, _), mesh in ((first, second), (second, first)):
        scene = o3d.t.geometry.RaycastingScene()
        scene.add_triangles(*mesh)
        total += float(scene.compute_distance(points).numpy().mean())
    return total / 2


def inside_of(surface: Any, image: Any) -> Any:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil
    runs = vtkPolyDataToImageStencil(
        input_data=surface, output_spacing=image.GetSpacing(), output_origin=image.GetOrigin(),
        output_whole_extent=np.ravel([(0, size - 1) for size in image.GetSize()]).tolist())
    painter = vtkImageStencilToImage(input_connection=runs.GetOutputPort())
    painter.Update()
    return vtk_to_numpy(painter.GetOutput().GetPointData().GetScalars()).astype(bool)


def dice(first: Any, second: Any) -> float:
    return 2 * np.count_nonzero(first & second) / sum(map(np.count_nonzero, (first, second)))


def evaluate(folder: str, reference_path: str) -> None:
    import SimpleITK as sitk
    scan, reference = read_series(folder), read_stl(reference_path)
    otsu, mixture = otsu_level(voxels_of(scan)), mixture_level(voxels_of(scan))
    scan = cropped(scan, otsu)
    voxels = voxels_of(scan)
    seed = np.array(np.unravel_index(voxels.argmax(), voxels.shape))[::-1].tolist()
    grown = sitk.ConnectedThreshold(scan, [seed], otsu + 1, 32767)
    surfaces = [surface_of(scan, level) for level in (otsu, mixture)]
    points, triangles = arrays_of(reference)
    pose = pose_between(points, arrays_of(surfaces[0])[0])
    points[:] = points @ pose[:3, :3].T + pose[:3, 3]
    truth = inside_of(reference, scan)
    for mask in (voxels > otsu, voxels > mixture, voxels_of(grown).view(bool)):
        print("Dice", dice(mask.ravel(), truth))
    for surface in surfaces:
        print("mean distance", mean_distance(arrays_of(surface), (points, triangles)))


def segment(folder: str, out: str) -> None:
    import SimpleITK as sitk
    scan = read_series(folder)
    sitk.WriteImage(scan > otsu_level(voxels_of(scan)), out, True, 1)


def mesh(folder: str, out: str) -> None:
    from vtkmodules.vtkIOGeometry import vtkSTLWriter
    scan = read_series(folder)
    level = otsu_level(voxels_of(scan))
    writer = vtkSTLWriter(input_data=surface_of(cropped(scan, level), level), file_name=out)
    writer.SetFileTypeToBinary()
    writer.Write()


def align(scanned: str, reference: str) -> None:
    print(pose_between(arrays_of(read_stl(reference))[0], arrays_of(read_stl(scanned))[0]))


def metrics(reference: str, test: str) -> None:
    import SimpleITK as sitk
    masks = [sitk.ReadImage(path) for path in (reference, test)]
    surfaces = [surface_of(cropped(mask, 0), 0) for mask in masks]
    print(dice(*map(voxels_of, masks)), mean_distance(*map(arrays_of, surfaces)))


if __name__ == "__main__":
    {stage.__name__: stage for stage in (evaluate, segment, mesh, align, metrics)}[sys.argv[1]](
        *sys.argv[2:])
