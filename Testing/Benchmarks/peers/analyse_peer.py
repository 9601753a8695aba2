"""Local thickness from SciPy's distance transform, and decimation by VTK."""
import sys


def thickness(path: str) -> None:
    """One transform for each whole radius, which is coarser than the definition and faster."""
    import numpy as np
    import SimpleITK as sitk
    from scipy import ndimage
    mask = sitk.GetArrayFromImage(sitk.ReadImage(path)) > 0
    distances = ndimage.distance_transform_edt(mask)
    diameters = np.zeros(mask.shape, np.float32)
    for radius in range(1, int(distances.max()) + 1):
        diameters[ndimage.distance_transform_edt(distances < radius) < radius] = 2 * radius
    print(diameters[mask].mean())


def decimate(path: str, out: str) -> None:
    from vtkmodules.vtkFiltersCore import vtkQuadricDecimation
    from vtkmodules.vtkIOPLY import vtkPLYReader, vtkPLYWriter
    reader = vtkPLYReader(file_name=path)
    fewer = vtkQuadricDecimation(target_reduction=0.9, input_connection=reader.output_port)
    vtkPLYWriter(file_name=out, input_connection=fewer.output_port).Write()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
