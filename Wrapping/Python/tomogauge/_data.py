"""Volumes and meshes, between NumPy and the library."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import c_double, c_size_t, c_void_p
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Error, Handle, call
from ._options import encoded

Path = Union[str, "os.PathLike[str]"]
Spacing = Union[float, Sequence[float], None]

# In the order of tg_voxel_type.
_VOXEL_TYPES = [np.dtype(name) for name in ("uint8", "int16", "uint16", "int32", "float32")]


class _Grid(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_int64 * 3),
        ("spacing", c_double * 3),
        ("origin", c_double * 3),
        ("direction", c_double * 9),
    ]


class _VolumeStart(ctypes.Structure):
    _fields_ = [("grid", _Grid), ("type", ctypes.c_int), ("voxels", c_void_p)]


class _Mesh(ctypes.Structure):
    _fields_ = [
        ("vertex_count", c_size_t),
        ("triangle_count", c_size_t),
        ("vertices", c_void_p),
        ("triangles", c_void_p),
    ]


class Geometry(NamedTuple):
    """Where an array lies, in millimetres and LPS."""

    spacing: tuple[float, ...]  # along each of the array's axes
    origin: tuple[float, ...] = (0, 0, 0)  # the centre of the first voxel
    direction: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)  # as SimpleITK's GetDirection


class Volume(np.ndarray):
    """An array of voxels, indexed [z, y, x], with its `geometry`.

    A slice or a copy may lie elsewhere, so it has none: give it one with
    Volume(array, volume.geometry).
    """

    geometry: Geometry | None
    _handle: Handle | None  # holds what a file said beyond that: padding, segments' names

    def __new__(cls, array: ArrayLike, geometry: Geometry | None) -> Volume:
        volume = np.asarray(array).view(cls)
        volume.geometry = geometry
        return volume

    def __array_finalize__(self, _: object) -> None:
        self.geometry = self._handle = None

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return np.asarray(array)[()]

    def __reduce__(self) -> Any:
        return Volume, (np.asarray(self), self.geometry)

    def to_simpleitk(self) -> Any:
        import SimpleITK

        geometry = _geometry_of(self, None)
        image = SimpleITK.GetImageFromArray(_voxels_of(self))
        image.SetSpacing(geometry.spacing[::-1])
        image.SetOrigin(geometry.origin)
        image.SetDirection(geometry.direction)
        return image


class Mesh(NamedTuple):
    """Vertices in millimetres, and triangles as rows of three of their numbers; or only points."""

    vertices: NDArray[Any]
    faces: NDArray[Any] | None = None


class _Memory:
    """Memory of the library's, which an array keeps alive as its base."""

    def __init__(self, handle: Handle, address: int, shape: Sequence[int], dtype: Any) -> None:
        self.handle = handle
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": tuple(shape),
            "typestr": np.dtype(dtype).str,
        }


def volume_from(handle: Handle) -> Volume:
    start = _VolumeStart.from_address(handle.address)
    grid = start.grid
    volume = Volume(
        np.asarray(_Memory(handle, start.voxels, grid.size[::-1], _VOXEL_TYPES[start.type])),
        Geometry(tuple(grid.spacing[::-1]), tuple(grid.origin), tuple(grid.direction)),
    )
    volume._handle = handle
    return volume


def mesh_from(handle: Handle) -> Mesh:
    mesh = _Mesh.from_address(handle.address)
    return Mesh(
        np.asarray(_Memory(handle, mesh.vertices, (mesh.vertex_count, 3), np.float32)),
        np.asarray(_Memory(handle, mesh.triangles, (mesh.triangle_count, 3), np.uint32)),
    )


def is_path(data: object) -> bool:
    return isinstance(data, (str, bytes, os.PathLike))


def _is_image(data: object) -> bool:
    return type(data).__module__.startswith("SimpleITK")


def _is_mesh(data: object) -> bool:
    return hasattr(data, "vertices") or (isinstance(data, tuple) and len(data) == 2)


def is_bare_array(data: object) -> bool:
    """Whether it says nothing of where it lies."""
    placed = is_path(data) or _is_image(data) or _is_mesh(data)
    return not placed and not (isinstance(data, Volume) and data.geometry)


def _geometry_of(data: Any, spacing: Spacing) -> Geometry:
    if _is_image(data):
        own = Geometry(data.GetSpacing()[::-1], data.GetOrigin(), data.GetDirection())
    elif not is_bare_array(data):
        own = data.geometry
    elif spacing is None:
        raise Error("an array has no voxel size; give `spacing` in mm, in the order of its axes")
    else:
        own = Geometry(())
    sizes = np.asarray(own.spacing if spacing is None else spacing, float).ravel()
    if sizes.size not in (1, 3):
        raise Error(f"`spacing` takes one size in mm, or three, not {spacing!r}")
    return own._replace(spacing=tuple(np.broadcast_to(sizes, 3).tolist()))


def _whole_numbers(array: NDArray[Any], types: Sequence[np.dtype[Any]]) -> NDArray[Any]:
    low, high = (array.min(), array.max()) if array.size else (0, 0)
    for dtype in types:
        if array.dtype.kind in "iu" and np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return np.ascontiguousarray(array, dtype)
    raise Error(f"values from {low} to {high} do not fit {types[-1]}; convert them first")


def _voxels_of(data: Any) -> NDArray[Any]:
    """Copies only what the library cannot use as it is."""
    if _is_image(data):
        import SimpleITK

        is_plain = data.GetDimension() == 3 and data.GetNumberOfComponentsPerPixel() == 1
        if not is_plain:
            raise Error("the image is not a volume of single values; extract one")
        data = SimpleITK.GetArrayViewFromImage(data)
    array = np.asarray(data)
    if array.ndim != 3 or array.dtype.kind not in "biuf":
        raise Error(
            f"a volume is a 3D array of numbers, not {array.dtype} of shape {array.shape}; "
            "remove any batch or channel axis"
        )
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
    elif array.dtype.kind == "f":
        array = array.astype(np.float32, order="C", copy=False)
    elif array.dtype not in _VOXEL_TYPES:
        array = _whole_numbers(array, _VOXEL_TYPES[:-1])
    voxels: NDArray[Any] = np.require(array, requirements=["C", "A"])
    return voxels


def volume_handle(data: Any, spacing: Spacing) -> Handle:
    voxels = _voxels_of(data)
    geometry = _geometry_of(data, spacing)
    handle: Handle | None = data._handle if isinstance(data, Volume) else None
    if handle and volume_from(handle).geometry == geometry:
        return handle
    if len(geometry.origin) != 3 or len(geometry.direction) != 9:
        raise Error("a geometry has three numbers in its origin, and nine in its direction")
    parts = (voxels.shape[::-1], geometry.spacing[::-1], geometry.origin, geometry.direction)
    return Handle.made_by(
        "tg_volume_wrap",
        ctypes.byref(_Grid(*map(tuple, parts))),
        _VOXEL_TYPES.index(voxels.dtype),
        c_void_p(voxels.ctypes.data),
        free="tg_volume_unwrap",
        borrows=(voxels, data),
    )


def _mesh_handle(data: Any) -> Handle:
    if hasattr(data, "vertices"):
        data = data.vertices, getattr(data, "faces", getattr(data, "triangles", None))
    vertices = np.ascontiguousarray(data[0], np.float32)
    faces = np.empty((0, 3), int) if data[1] is None else np.asarray(data[1])
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
        raise Error("a mesh's vertices and faces are arrays with three columns")
    faces = _whole_numbers(faces, [np.dtype(np.uint32)])
    given = _Mesh(len(vertices), len(faces), vertices.ctypes.data, faces.ctypes.data)
    return Handle.made_by("tg_mesh_import", ctypes.byref(given), free="tg_mesh_free")


class Input(ctypes.Structure):
    """A tg_input, or equally a tg_object: a volume or a mesh."""

    _fields_ = [("volume", c_void_p), ("mesh", c_void_p)]
    handle: Handle

    @classmethod
    def holding(cls, handle: Handle, is_mesh: bool) -> Input:
        held = cls(None, handle.address) if is_mesh else cls(handle.address, None)
        held.handle = handle
        return held

    @classmethod
    def in_memory(cls, data: Any, spacing: Spacing) -> Input:
        is_mesh = _is_mesh(data)
        return cls.holding(_mesh_handle(data) if is_mesh else volume_handle(data, spacing), is_mesh)

    @classmethod
    def of(cls, data: Any, spacing: Spacing, read_options: c_void_p) -> Input:
        if not is_path(data):
            return cls.in_memory(data, spacing)
        is_mesh = call("tg_path_is_mesh", encoded(data), returns=ctypes.c_bool)
        kind = "tg_mesh" if is_mesh else "tg_volume"
        handle = Handle.made_by(f"{kind}_read", encoded(data), read_options, free=f"{kind}_free")
        return cls.holding(handle, is_mesh)

    def owning(self) -> Input:
        """Takes over what the library has put in it."""
        free = "tg_mesh_free" if self.mesh else "tg_volume_free"
        self.handle = Handle(free, self.mesh or self.volume)
        return self

    def as_volume(self) -> Handle:
        if self.mesh:
            raise Error("this takes a volume, not a mesh")
        return self.handle


def for_files(options: dict[str, Any], spacing: Spacing) -> dict[str, Any]:
    """The options, with `spacing` as readers take it: in the order x, y, z."""
    return {**options, "spacing": None if spacing is None else np.ravel(spacing)[::-1]}


def check_one_frame(first: object, second: object) -> None:
    """For two that are compared as they lie."""
    if is_bare_array(first) != is_bare_array(second):
        raise Error(
            "an array does not say where it lies, and the other input does; give "
            "tomogauge.Volume(array, volume.geometry), or two arrays"
        )
    shapes = [np.shape(each) for each in (first, second) if is_bare_array(each)]  # type: ignore
    if shapes and shapes[0] != shapes[1]:
        raise Error(f"arrays of the shapes {shapes[0]} and {shapes[1]} are not on one grid")
