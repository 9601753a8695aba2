"""Measures how true a 3D model is to what was scanned.

Each function is the command of its name, and takes its options as keywords: --pass-area 95 is
pass_area=95. An input is a path, a NumPy array with its `spacing`, a SimpleITK image, a Volume or
a Mesh. Lengths are millimetres.
"""

from . import classify, shape
from ._data import Geometry, Mesh, Volume
from ._jobs import align, analyse, compare, evaluate, mesh, metrics, read, segment, write
from ._library import Error
from ._running import Note, set_memory, set_threads
from ._version import VERSION

__version__ = VERSION
__all__ = [
    "Error",
    "Geometry",
    "Mesh",
    "Note",
    "Volume",
    "align",
    "analyse",
    "classify",
    "compare",
    "evaluate",
    "mesh",
    "metrics",
    "read",
    "segment",
    "set_memory",
    "set_threads",
    "shape",
    "write",
]
