"""Shape models and reconstruction as they are usually scripted: a template is drawn onto each
subject by closest points, and the results go into a PCA.

Usage: cohort_peer.py shape LABELS_FOLDER OUT.npz
       cohort_peer.py error MODEL.npz
       cohort_peer.py build LABELS_FOLDER OUT.npz ORGAN...
       cohort_peer.py fit MODEL.npz POINTS.csv OUT.npy
The subjects must face the same way. Nothing optimises the correspondence, and no report is made.
"""
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the subjects are shared out instead
import numpy as np  # noqa: E402
from scipy.spatial import cKDTree  # noqa: E402

ROUNDS, CENTRES = 20, 150


def surfaces_of(path: Path, organs: list[int]) -> list[Any]:
    import SimpleITK as sitk
    from stages import surface_of
    labels = sitk.ConstantPad(sitk.ReadImage(path), [1, 1, 1], [1, 1, 1])
    return [surface_of(mask, 0) for mask in (labels > 0, *(labels == organ for organ in organs))]


def points_of(surface: Any) -> np.ndarray:
    from stages import arrays_of
    return arrays_of(surface)[0].astype(float)


def thinned(surface: Any, vertices: int) -> np.ndarray:
    from vtkmodules.vtkFiltersCore import vtkQuadricDecimation, vtkWindowedSincPolyDataFilter
    smooth = vtkWindowedSincPolyDataFilter(input_data=surface, normalize_coordinates=True)
    fewer = vtkQuadricDecimation(input_connection=smooth.GetOutputPort(),
                                 target_reduction=1 - vertices / surface.GetNumberOfPoints())
    fewer.Update()
    return points_of(fewer.GetOutput())


def smooth_fields(template: np.ndarray) -> np.ndarray:
    """Affine moves, then Gaussian bumps."""
    unit = (template - template.mean(0)) / template.std(0).mean()
    centres = unit[np.random.default_rng(0).choice(len(unit), CENTRES, replace=False)]
    return np.c_[np.ones(len(unit)), unit, np.exp(-((unit[:, None] - centres) ** 2).sum(2))]


def drawn_onto(template: np.ndarray, fields: np.ndarray, target: np.ndarray) -> np.ndarray:
    tree, some = cKDTree(target), target[::max(len(target) // len(template), 1)]
    moved = start = template - template.mean(0) + target.mean(0)
    for stiffness in np.geomspace(1, 1e-4, ROUNDS) * len(template):
        pulls, nearest = target[tree.query(moved)[1]] - start, cKDTree(moved).query(some)[1]
        np.add.at(pulls, nearest, some - start[nearest])
        weights = 1 + np.bincount(nearest, minlength=len(start))
        penalty = np.diag(np.r_[np.zeros(4), np.full(CENTRES, stiffness)])
        moved = start + fields @ np.linalg.solve(fields.T * weights @ fields + penalty,
                                                 fields.T @ pulls)
    return moved


def corresponding(folder: str, organs: list[int], vertices: list[int]) -> np.ndarray:
    paths = sorted(Path(folder).iterdir())
    templates = list(map(thinned, surfaces_of(paths[0], organs), vertices))
    fields = list(map(smooth_fields, templates))

    def fit_subject(path: Path) -> np.ndarray:
        targets = map(points_of, surfaces_of(path, organs))
        shape = np.concatenate(list(map(drawn_onto, templates, fields, targets)))
        return shape - shape.mean(0)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.array(list(pool.map(fit_subject, paths)))


def save_model(out: str, shapes: np.ndarray, outer: int) -> None:
    mean = shapes.mean(0)
    _, sizes, modes = np.linalg.svd((shapes - mean).reshape(len(shapes), -1), full_matrices=False)
    modes *= sizes[:, None] / np.sqrt(len(shapes) - 1)
    np.savez(out, mean=mean, modes=modes.reshape(shapes.shape), outer=outer, shapes=shapes)


def shape(folder: str, out: str) -> None:
    shapes = corresponding(folder, [], [642])
    for _ in range(3):
        left, _, right = np.linalg.svd(shapes.transpose(0, 2, 1) @ shapes.mean(0))
        shapes = shapes @ left @ right
    save_model(out, shapes, shapes.shape[1])


def left_out_error(model_path: str) -> None:
    """As `shape build` reports it: the mean miss of a landmark, with ten modes."""
    shapes = np.load(model_path)["shapes"]
    rows, misses = shapes.reshape(len(shapes), -1), []
    for index, row in enumerate(rows):
        others = np.delete(rows, index, 0)
        modes = np.linalg.svd(others - others.mean(0), full_matrices=False)[2][:10]
        offset = row - others.mean(0)
        misses.append(np.linalg.norm((offset - offset @ modes.T @ modes).reshape(-1, 3), axis=1))
    print(f"left-out error {np.mean(misses):.2f} mm")


def build(folder: str, out: str, *organs: str) -> None:
    shapes = corresponding(folder, list(map(int, organs)), [2500] + [800] * len(organs))
    save_model(out, shapes, shapes.shape[1] - 800 * len(organs))


def fit(model_path: str, points_path: str, out: str) -> None:
    points = np.loadtxt(points_path, delimiter=",", skiprows=1, usecols=(1, 2, 3))
    with np.load(model_path) as stored:
        model = {key: stored[key] for key in ("mean", "modes", "outer")}
    shifts = np.broadcast_to(100 * np.eye(3)[:, None], (3, *model["mean"].shape))
    modes = np.concatenate([model["modes"], shifts])
    fitted = start = model["mean"] + points.mean(0)
    for doubt_mm in np.geomspace(30, 3, ROUNDS):
        nearest = cKDTree(fitted[:model["outer"]]).query(points)[1]
        loads = modes[:, nearest].reshape(len(modes), -1)
        scores = np.linalg.solve(loads @ loads.T + doubt_mm ** 2 * np.eye(len(modes)),
                                 loads @ (points - start[nearest]).ravel())
        fitted = start + np.tensordot(scores, modes, 1)
    np.save(out, fitted)


if __name__ == "__main__":
    jobs: dict[str, Any] = {"shape": shape, "error": left_out_error, "build": build, "fit": fit}
    jobs[sys.argv[1]](*sys.argv[2:])
