"""Statistical shape models. A model is a folder of files."""

from __future__ import annotations

import ctypes
import json
import os
import tempfile
from collections.abc import Iterable, Sequence
from ctypes import c_size_t
from typing import Any

from ._data import Input, Mesh, Path, Spacing, for_files, is_path, mesh_from
from ._library import Handle, check, input_guard
from ._options import Settings, encoded, takes
from ._running import library_call

__all__ = ["build", "project", "sample"]


def _as_file(data: Any, spacing: Spacing, folder: str, name: str) -> bytes:
    if is_path(data):
        return encoded(data)
    given = Input.in_memory(data, spacing)
    path = encoded(os.path.join(folder, name + (".ply" if given.mesh else ".nrrd")))
    check("tg_mesh_write" if given.mesh else "tg_volume_write", given.handle, path)
    return path


def _results(folder: Path) -> dict[str, Any]:
    with open(os.path.join(folder, "results.json"), "rb") as file:
        results: dict[str, Any] = json.load(file)
    return results


def _model(path: Path) -> Handle:
    return Handle.made_by("tg_shape_model_read", encoded(path), free="tg_shape_model_free")


@library_call
@takes("shape")
def build(
    shapes: Iterable[Any] | Path, *, out: Path, spacing: Spacing = None, **options: Any
) -> dict[str, Any]:
    """Builds a model from masks, meshes or a folder of them; returns what results.json holds.

    Those in memory are named by their places in the list: 0, 1, ...
    """
    listed: Any = [shapes] if is_path(shapes) else shapes
    with input_guard(), tempfile.TemporaryDirectory() as folder:
        settings = Settings("shape").apply(for_files(options, spacing))
        paths = [_as_file(each, spacing, folder, str(i)) for i, each in enumerate(listed)]
        inputs = (ctypes.c_char_p * (len(paths) + 1))(*paths)
        check("tg_shape_build", None, inputs, encoded(out), settings["shape"])
    return _results(out)


@library_call
def sample(model: Path, scores: Sequence[float] = ()) -> Mesh:
    """The mean shape, moved by so many standard deviations along each of the first modes."""
    numbers = ((ctypes.c_double * len(scores))(*scores), c_size_t(len(scores)))
    made = Handle.made_by("tg_shape_sample", _model(model), *numbers, free="tg_mesh_free")
    return mesh_from(made)


@library_call
def project(
    model: Path,
    shape: Any,
    *,
    modes: int = 0,
    out: Path | None = None,
    spacing: Spacing = None,
    **options: Any,
) -> dict[str, Any]:
    """Scores a new shape on `modes` modes (0: those that hold 95% of the variance).

    Of the options of `build`, it takes `label` and the readers'.
    """
    with input_guard(), tempfile.TemporaryDirectory() as folder:
        settings = Settings("shape").apply(for_files(options, spacing))
        written = os.path.join(folder, "out") if out is None else out
        Handle.made_by(
            "tg_shape_project",
            _model(model),
            _as_file(shape, spacing, folder, "shape"),
            c_size_t(modes),
            encoded(written),
            settings["shape"],
            free="tg_shape_projection_free",
        ).close()
        return _results(written)
