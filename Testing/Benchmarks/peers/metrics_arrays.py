"""tomogauge.metrics on arrays, beside the SciPy route that MONAI takes.

Usage: metrics_arrays.py NAME=REFERENCE,TEST...  with the package on the PYTHONPATH.
"""

import sys
import timeit
from functools import partial
from typing import Any, Callable

import numpy as np
import SimpleITK as sitk
import tomogauge
from scipy import ndimage


def as_monai(a: Any, b: Any, spacing: Any) -> dict[str, float]:
    """Cropped to the masks, eroded once each, with two distance transforms for all the metrics."""
    dice = 2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b))
    both = a | b
    spans = [np.flatnonzero(both.any(axis=axes)) for axes in ((1, 2), (0, 2), (0, 1))]
    box = tuple(slice(max(span[0] - 1, 0), span[-1] + 2) for span in spans)
    borders = [mask[box] ^ ndimage.binary_erosion(mask[box]) for mask in (a, b)]
    ways = [ndimage.distance_transform_edt(~borders[1 - i], spacing)[borders[i]] for i in (0, 1)]
    return {
        "dice": dice,
        "hausdorff95_mm": max(np.percentile(way, 95) for way in ways),
        "assd_mm": np.concatenate(ways).mean(),
    }


def fastest(call: Callable[[], Any]) -> float:
    once = timeit.timeit(call, number=1)
    return min([once, *timeit.repeat(call, number=1, repeat=min(int(1 / once), 200))])


for argument in sys.argv[1:]:
    name, files = argument.split("=")
    images = [sitk.ReadImage(path) for path in files.split(",")]
    a, b = (sitk.GetArrayFromImage(image) > 0 for image in images)
    spacing = images[0].GetSpacing()[::-1]
    peer = fastest(partial(as_monai, a, b, spacing))
    print(f"{name}, {a.shape}: SciPy {1e3 * peer:.4g} ms")
    for convention in ("monai", "surface"):
        ours = fastest(partial(tomogauge.metrics, a, b, spacing=spacing, convention=convention))
        print(f"  {convention}: {1e3 * ours:.4g} ms, {peer / ours:.1f} times as fast")
    found = tomogauge.metrics(a, b, spacing=spacing, convention="monai")
    values = found["voxel"] | found["surface"]
    apart = max(abs(values[key] - value) for key, value in as_monai(a, b, spacing).items())
    print(f"  the values differ by {apart:.1g} at most")
