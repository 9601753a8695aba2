"""Learned voxel classification."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable
from ctypes import byref, c_char_p, c_void_p
from typing import Any, NamedTuple

from ._data import (
    Input,
    Path,
    Spacing,
    Volume,
    check_one_frame,
    for_files,
    is_path,
    volume_from,
)
from ._library import Handle, call_for_json, check
from ._options import Settings, encoded, takes
from ._running import library_call

__all__ = ["Classification", "Classifier", "read", "train"]

_MOST_CLASSES = 32


class _LabelledScan(ctypes.Structure):
    _fields_ = [
        ("scan", c_void_p),
        ("labels", c_void_p),
        ("scan_path", c_char_p),
        ("labels_path", c_char_p),
    ]


class Classification(NamedTuple):
    """On the scan's grid. The last two are filled in if they were asked for."""

    labels: Volume
    probabilities: dict[int, Volume]
    uncertainty: Volume | None


class Classifier:
    """From `train` or `read`. `facts` has the held-out accuracy and the features' importance."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self.facts = call_for_json("tg_classifier_json", handle)

    @library_call
    def write(self, path: Path) -> None:
        check("tg_classifier_write", self._handle, encoded(path))

    @library_call
    @takes("classify")
    def apply(self, scan: Any, *, spacing: Spacing = None, **options: Any) -> Classification:
        """Labels every voxel of a scan."""
        settings = Settings("classify").apply(for_files(options, spacing))
        volume = Input.of(scan, spacing, settings["read"]).as_volume()
        found = (c_void_p * (_MOST_CLASSES + 2))()  # a tg_classification
        check("tg_classify", byref(found), self._handle, volume, settings["classify"])
        maps = {i: volume_from(Handle("tg_volume_free", at)) for i, at in enumerate(found) if at}
        classes = enumerate(self.facts["classes"], 1)
        return Classification(
            maps[0],
            {each["label"]: maps[i] for i, each in classes if i in maps},
            maps.get(_MOST_CLASSES + 1),
        )


@library_call
@takes("train")
def train(
    examples: Iterable[tuple[Any, Any]], *, spacing: Spacing = None, **options: Any
) -> Classifier:
    """Learns from pairs of a scan and its labels. Pairs of files are read as they are needed."""
    settings = Settings("train").apply(for_files(options, spacing))
    rows, held = [], []
    for scan, labels in examples:
        check_one_frame(scan, labels)
        if is_path(scan) and is_path(labels):
            rows.append(_LabelledScan(None, None, encoded(scan), encoded(labels)))
            continue
        held += [Input.of(each, spacing, settings["read"]).as_volume() for each in (scan, labels)]
        rows.append(_LabelledScan(held[-2].address, held[-1].address))
    listed = ((_LabelledScan * len(rows))(*rows), ctypes.c_size_t(len(rows)))
    return Classifier(
        Handle.made_by("tg_classifier_train", *listed, settings["train"], free="tg_classifier_free")
    )


@library_call
def read(path: Path) -> Classifier:
    """A classifier that was written earlier."""
    return Classifier(
        Handle.made_by("tg_classifier_read", encoded(path), free="tg_classifier_free")
    )
