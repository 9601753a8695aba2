"""The fastest plain script for each conversion: convert.py IN OUT."""
import os
import sys


def convert_mesh(source: str, target: str) -> None:
    from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
    from vtkmodules.vtkIOGeometry import vtkSTLReader
    from vtkmodules.vtkIOPLY import vtkPLYReader, vtkPLYWriter

    reader = vtkSTLReader() if source.endswith(".stl") else vtkPLYReader()
    reader.SetFileName(source)
    oriented = vtkPolyDataNormals(splitting=False, auto_orient_normals=True)
    oriented.SetInputConnection(reader.GetOutputPort())
    writer = vtkPLYWriter(file_name=target)
    writer.SetInputConnection(oriented.GetOutputPort())
    writer.Write()


def convert_volume(source: str, target: str) -> None:
    import SimpleITK as sitk

    if os.path.isdir(source):
        image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(source))
    else:
        image = sitk.ReadImage(source)
    sitk.WriteImage(image, target, target.endswith(".gz"), 1)


if __name__ == "__main__":
    (convert_mesh if sys.argv[2].endswith(".ply") else convert_volume)(sys.argv[1], sys.argv[2])
