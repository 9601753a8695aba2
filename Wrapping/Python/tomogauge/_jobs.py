"""The commands, as functions."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_double, c_int, c_void_p
from typing import Any

import numpy as np

from ._data import (
    Input,
    Mesh,
    Path,
    Spacing,
    Volume,
    check_one_frame,
    for_files,
    is_path,
    mesh_from,
    volume_from,
)
from ._library import Handle, call, call_for_json, check, input_guard
from ._options import Settings, encoded, takes
from ._running import library_call


class _Alignment(ctypes.Structure):
    _fields_ = [
        ("reference_to_scan", c_double * 16),
        ("free_rotations", c_int),
        ("residual_mm", c_double),
        ("pose_error_mm", c_double),
        ("scale", c_double * 3),
        ("mismatch", c_int),
        ("reference_unit_mm", c_double),
    ]


def _folder(out: Path | None) -> bytes | None:
    return None if out is None else encoded(out)


@library_call
@takes()
def read(path: Path, *, spacing: Spacing = None, **options: Any) -> Volume | Mesh:
    """A volume file, a folder of DICOM files or slices, or a mesh file."""
    settings = Settings().apply(for_files(options, spacing))
    found = Input.of(path, spacing, settings["read"])
    return mesh_from(found.handle) if found.mesh else volume_from(found.handle)


@library_call
def write(data: Any, path: Path, *, spacing: Spacing = None) -> None:
    """A volume or a mesh, in the format that the extension names."""
    given = Input.in_memory(data, spacing)
    check("tg_mesh_write" if given.mesh else "tg_volume_write", given.handle, encoded(path))


@library_call
@takes("segment")
def segment(
    scan: Any, *, method: str | None = None, spacing: Spacing = None, **options: Any
) -> Volume:
    """A mask of 0 and 1 on the scan's grid, or with `classes` several labels."""
    settings = Settings("segment").apply(for_files(options, spacing))
    volume = Input.of(scan, spacing, settings["read"]).as_volume()
    chosen = c_int()
    check("tg_method_choose", byref(chosen), method and encoded(method), settings["segment"])
    arguments = (volume, chosen, settings["segment"])
    if call("tg_method_gives_classes", chosen, settings["segment"], returns=ctypes.c_bool):
        levels = (c_double * 8)()  # more than TG_MOST_CLASSES
        return volume_from(
            Handle.made_by("tg_segment_classes", levels, *arguments, free="tg_volume_free")
        )
    with Handle.made_by("tg_segment", *arguments, free="tg_segmentation_free") as found:
        return volume_from(Handle.made_by("tg_segmentation_mask", found, free="tg_volume_free"))


@library_call
@takes("surface")
def mesh(data: Any, *, spacing: Spacing = None, **options: Any) -> Mesh:
    """The closed surface of a scan or a mask; or a mesh, smoothed and thinned."""
    settings = Settings("surface").apply(for_files(options, spacing))
    if is_path(data):
        name, source = "tg_surface_of_file", encoded(data)
    else:
        name, source = "tg_surface_make", byref(Input.in_memory(data, spacing))  # type: ignore
    return mesh_from(Handle.made_by(name, None, source, settings["surface"], free="tg_mesh_free"))


@library_call
@takes("align", "segment")
def align(
    measured: Any, reference: Any, *, spacing: Spacing = None, **options: Any
) -> dict[str, Any]:
    """The pose that puts `reference` on `measured`: `reference_to_scan` is its 4 x 4 matrix."""
    settings = Settings("align", "segment").apply(for_files(options, spacing))
    found, how = _Alignment(), (settings["align"], settings["segment"])
    if is_path(measured) and is_path(reference):
        paths = (encoded(measured), encoded(reference))
        check("tg_align_files", byref(found), None, *paths, *how, settings["read"])
    else:
        pair = [Input.of(each, spacing, settings["read"]) for each in (measured, reference)]
        check("tg_align_pair", byref(found), None, *map(byref, pair), *how)
    text = c_void_p(call("tg_alignment_diagnosis", byref(found), returns=c_void_p))
    diagnosis = ctypes.string_at(text).decode() if text else None
    call("tg_text_free", text)
    return {
        "reference_to_scan": np.array(found.reference_to_scan).reshape(4, 4),
        "free_rotations": found.free_rotations,
        "residual_mm": found.residual_mm,
        "pose_error_mm": found.pose_error_mm,
        "scale": list(found.scale),
        "diagnosis": diagnosis,
    }


def _object(data: Any, spacing: Spacing, read_options: c_void_p) -> Input:
    if not is_path(data):
        return Input.in_memory(data, spacing)
    found = Input()
    check("tg_object_read", byref(found), encoded(data), read_options)
    return found.owning()


@library_call
@takes("metrics")
def metrics(
    reference: Any, test: Any, *, spacing: Spacing = None, **options: Any
) -> dict[str, Any]:
    """Overlap and distances between two masks or meshes, as they lie."""
    check_one_frame(reference, test)
    has_file = is_path(reference) or is_path(test)
    settings = Settings("metrics").apply(for_files(options, spacing) if has_file else options)
    if is_path(reference) and is_path(test):
        pair, paths = [Input(), Input()], (encoded(reference), encoded(test))
        check("tg_object_read_pair", *map(byref, pair), *paths, settings["read"])
        pair = [each.owning() for each in pair]
    else:
        pair = [_object(each, spacing, settings["read"]) for each in (reference, test)]
    scores = Handle.made_by(
        "tg_score_objects", *map(byref, pair), settings["metrics"], free="tg_scores_free"
    )
    return call_for_json("tg_scores_json", scores)


@library_call
@takes("evaluate")
def evaluate(
    measured: Any,
    reference: Any,
    *,
    out: Path | None = None,
    spacing: Spacing = None,
    **options: Any,
) -> dict[str, Any]:
    """What results.json holds. With `out`, the report and the other files are written there."""
    with input_guard():
        settings = Settings("evaluate").apply(for_files(options, spacing))
        if is_path(measured) and is_path(reference):
            paths = (encoded(measured), encoded(reference), _folder(out))
            found = Handle.made_by(
                "tg_evaluate_files", *paths, settings["evaluate"], free="tg_evaluation_free"
            )
        else:
            pair = [Input.of(each, spacing, settings["read"]) for each in (measured, reference)]
            found = Handle.made_by(
                "tg_evaluate_pair",
                *map(byref, pair),
                settings["evaluate"],
                free="tg_evaluation_free",
                borrows=pair,
            )
            if out is not None:
                check("tg_evaluation_write", found, encoded(out))
    return call_for_json("tg_evaluation_json", found)


@library_call
@takes("analyse")
def analyse(
    data: Any, *, out: Path | None = None, spacing: Spacing = None, **options: Any
) -> dict[str, Any]:
    """Size, pores, thickness and bone morphometry of a scan, a mask or a mesh."""
    with input_guard():
        settings = Settings("analyse").apply(for_files(options, spacing))
        how, free = settings["analyse"], "tg_analysis_free"
        if is_path(data):
            found = Handle.made_by("tg_analyse_file", encoded(data), _folder(out), how, free=free)
        else:
            given = Input.in_memory(data, spacing)
            found = Handle.made_by("tg_analyse", byref(given), how, free=free, borrows=given)
            if out is not None:
                check("tg_analysis_write", found, encoded(out))
    return call_for_json("tg_analysis_json", found)


@library_call
@takes("compare")
def compare(
    source: Path | None = None, *, out: Path | None = None, spacing: Spacing = None, **options: Any
) -> dict[str, Any]:
    """Ranks algorithms over a cohort of files.

    Give `reference` and `algorithm={name: folder}`, or as `source` a manifest or a batch's folder.
    The result's `metrics`, `summary` and `tests` are lists of rows.
    """
    with input_guard():
        settings = Settings("compare").apply(for_files({**options, "source": source}, spacing))
        found = Handle.made_by(
            "tg_compare", _folder(out), settings["compare"], free="tg_comparison_free"
        )
    return call_for_json("tg_comparison_json", found)
