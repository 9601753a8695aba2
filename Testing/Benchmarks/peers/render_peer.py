"""A shaded picture of the solid above Otsu's level, by VTK's OpenGL ray caster.

Usage: render_peer.py VOLUME.mha OUT.png
It needs an OpenGL that works with no display, such as Mesa's EGL. Even on Mesa's software driver
this is faster than VTK's ray caster for processors.
"""
import sys

import vtkmodules.vtkRenderingOpenGL2  # noqa: F401
import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkPiecewiseFunction
from vtkmodules.vtkIOImage import vtkMetaImageReader, vtkPNGWriter
from vtkmodules.vtkRenderingCore import (vtkColorTransferFunction, vtkRenderer, vtkRenderWindow,
                                         vtkVolume, vtkWindowToImageFilter)
from vtkmodules.vtkRenderingVolume import vtkGPUVolumeRayCastMapper

reader = vtkMetaImageReader(file_name=sys.argv[1])
reader.Update()
scan = reader.GetOutput()
sample = vtk_to_numpy(scan.GetPointData().GetScalars())[::997]
level = sample.mean()
for _ in range(20):
    low, high = sample[sample <= level].mean(), sample[sample > level].mean()
    level = (low + high) / 2

opacity, colour = vtkPiecewiseFunction(), vtkColorTransferFunction()
opacity.AddPoint(level - (high - low) / 50, 0)
opacity.AddPoint(level + (high - low) / 50, 1)
colour.AddRGBPoint(level, 0.89, 0.84, 0.74)
voxel = min(scan.GetSpacing())
volume = vtkVolume(mapper=vtkGPUVolumeRayCastMapper(
    input_data=scan, auto_adjust_sample_distances=False, sample_distance=voxel))
look = volume.GetProperty()
look.SetColor(colour)
look.SetScalarOpacity(opacity)
look.SetScalarOpacityUnitDistance(voxel)
look.SetInterpolationTypeToLinear()
look.ShadeOn()

renderer = vtkRenderer(background=(1, 1, 1))
renderer.AddVolume(volume)
camera = renderer.GetActiveCamera()
camera.ParallelProjectionOn()
camera.SetPosition(0.47, -0.81, 0.34)
camera.SetViewUp(0, 0, 1)
renderer.ResetCamera()
window = vtkRenderWindow(off_screen_rendering=True, size=(1024, 1024), multi_samples=0)
window.AddRenderer(renderer)
window.Render()
picture = vtkWindowToImageFilter(input=window, should_rerender=False, read_front_buffer=False)
vtkPNGWriter(input_connection=picture.GetOutputPort(), file_name=sys.argv[2]).Write()
