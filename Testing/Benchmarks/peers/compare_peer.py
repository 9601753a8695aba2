"""Overlap and surface distances for every label of two folders, by SimpleITK's distance maps.

Usage: compare_peer.py REFERENCE_FOLDER RESULT_FOLDER [--crop]
--crop first cuts each label's box out of both volumes, as an expert would.
"""
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import SimpleITK as sitk


def distances(source: sitk.Image, target: sitk.Image) -> np.ndarray:
    field = sitk.SignedMaurerDistanceMap(target, squaredDistance=False, useImageSpacing=True)
    contour = sitk.BinaryContour(source)
    return np.abs(sitk.GetArrayViewFromImage(field)[sitk.GetArrayViewFromImage(contour) > 0])


def measure(reference: sitk.Image, result: sitk.Image) -> list[float]:
    overlap = sitk.LabelOverlapMeasuresImageFilter()
    overlap.Execute(reference, result)
    both = [distances(reference, result), distances(result, reference)]
    return [overlap.GetDiceCoefficient(), overlap.GetJaccardCoefficient(),
            float(np.mean([d.mean() for d in both])), max(d.max() for d in both),
            max(float(np.percentile(d, 95)) for d in both)]


def measure_case(path: Path) -> list[list[float]]:
    images = [sitk.ReadImage(each) for each in (path, Path(sys.argv[2]) / path.name)]
    shapes = [sitk.LabelShapeStatisticsImageFilter() for _ in images]
    for shape, image in zip(shapes, images):
        shape.ComputePerimeterOff()
        shape.Execute(image)
    rows = []
    for label in sorted(set(shapes[0].GetLabels()) & set(shapes[1].GetLabels())):
        parts = images
        if "--crop" in sys.argv:
            boxes = np.array([shape.GetBoundingBox(label) for shape in shapes])
            low = np.maximum(boxes[:, :3].min(0) - 1, 0)
            high = (boxes[:, :3] + boxes[:, 3:]).max(0) + 1
            parts = [image[tuple(map(slice, low.tolist(), high.tolist()))] for image in images]
        rows.append(measure(*(part == label for part in parts)))
    return rows


sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
with ThreadPoolExecutor(os.cpu_count()) as pool:
    cases = list(pool.map(measure_case, sorted(Path(sys.argv[1]).iterdir())))
print(np.mean([row for rows in cases for row in rows], axis=0))
