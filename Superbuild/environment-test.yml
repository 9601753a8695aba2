# The Python package must work beside these, which bring their own ITK, VTK, TBB and OpenMP.
channels: [conda-forge]
dependencies: [python=3.11, numpy, open3d, pandas, pip, setuptools, simpleitk, vtk-base]
