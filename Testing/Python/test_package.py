"""Run by test_system_python.c, in a folder that holds part/, truth/ and upper/."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import SimpleITK as sitk
import tomogauge


def cube(shift=0):
    array = np.zeros((30, 24, 20), bool)
    array[5 + shift : 15 + shift, 5:15, 5:15] = True
    return array


def ball(radii, side=32):
    offsets = np.indices((side,) * 3) - (side - 1) / 2
    return sum((each / radius) ** 2 for each, radius in zip(offsets, radii)) < 1


def hausdorff(shift):
    found = tomogauge.metrics(cube(), cube(shift), spacing=(2, 1, 1))
    return round(found["surface"]["hausdorff_mm"], 3)


def in_worker(shift):
    return hausdorff(shift), tomogauge.read("part/dicom")


class Data(unittest.TestCase):
    def test_spacing_follows_the_arrays_axes_in_any_type_and_layout(self):
        forms = (np.asarray, np.asfortranarray, np.int64, np.float64, np.int8, np.uint16)
        for form in (*forms, lambda a: a.astype(">i2"), lambda a: np.repeat(a, 2, 2)[:, :, ::2]):
            found = tomogauge.metrics(form(cube()), form(cube(4)), spacing=(2, 1, 1))
            self.assertAlmostEqual(found["surface"]["hausdorff_mm"], 8, 4)
            self.assertAlmostEqual(found["voxel"]["dice"], 0.6)

    def test_an_image_lies_where_simpleitk_puts_it(self):
        image = sitk.GetImageFromArray(np.uint8(cube()))
        image.SetSpacing((0.5, 0.7, 2))
        image.SetOrigin((10, -20, 30))
        image.SetDirection((0, -1, 0, 1, 0, 0, 0, 0, 1))
        sitk.WriteImage(image, "image.nii.gz")
        self.assertEqual(tomogauge.metrics("image.nii.gz", image)["voxel"]["dice"], 1)
        centre = image.TransformContinuousIndexToPhysicalPoint((9.5, 9.5, 9.5))
        np.testing.assert_allclose(tomogauge.mesh(image, label=1).vertices.mean(0), centre, 0, 1e-3)
        volume = tomogauge.read("image.nii.gz")
        np.testing.assert_array_equal(volume, cube())
        np.testing.assert_allclose(volume.geometry.spacing, (2, 0.7, 0.5))
        np.testing.assert_allclose(volume.to_simpleitk().GetDirection(), image.GetDirection())
        tomogauge.write(pickle.loads(pickle.dumps(volume)), "again.nrrd")
        self.assertEqual(sitk.ReadImage("again.nrrd").GetOrigin(), (10, -20, 30))

    def test_nothing_is_copied_where_the_layout_allows(self):
        array = np.pad(cube(), 60)
        image = sitk.GetImageFromArray(np.uint8(array))
        tracemalloc.start()
        tomogauge.metrics(array, array, spacing=1)
        tomogauge.metrics(image, image)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, array.size / 10)

    def test_a_slice_outlives_its_volume_and_claims_no_place(self):
        volume = tomogauge.read("part/dicom")
        part, total = volume[10:], volume[10:].sum()
        del volume
        gc.collect()
        self.assertEqual(part.sum(), total)
        self.assertIsNone(part.geometry)

    def test_what_would_give_a_wrong_number_is_refused(self):
        a, image = cube(), sitk.GetImageFromArray(np.uint8(cube()))
        broken = tomogauge.Mesh(np.eye(3), [[0, 1, 3]])
        for first, second, options, said in (
            (a, a, {}, "spacing"),
            (a, image, {"spacing": 1}, "where it lies"),
            (a, a.T, {"spacing": 1}, "shapes"),
            (a, a * 0.7, {"spacing": 1}, "not a label volume"),
            (a, a * np.nan, {"spacing": 1}, "NaN"),
            (a, a * 1000 - 1000, {"spacing": 1}, "negative"),
            (a, a * 2**32, {"spacing": 1}, "do not fit"),
            (a[0], a[0], {"spacing": 1}, "3D"),
            (a, a, {"spacing": (1, 0, 1)}, "positive"),
            (a, a, {"spacing": 1, "label": 7}, "check `label`"),
            (a, a, {"spacing": 1, "tolerence": 1}, "tolerance"),
            (a, a, {"spacing": 1, "lesions": "no"}, "True or False"),
            (image, broken, {}, "vertex"),
            ("nowhere.nii", image, {}, "nowhere.nii"),
        ):
            with self.subTest(said), self.assertRaisesRegex(tomogauge.Error, said):
                tomogauge.metrics(first, second, **options)


class Jobs(unittest.TestCase):
    def test_evaluate_gives_the_same_from_files_and_from_memory(self):
        options = {"tolerance": 1, "methods": ["refined"]}
        found = tomogauge.evaluate("part/dicom", reference="part/reference.stl", **options)
        scan, reference = tomogauge.read("part/dicom"), tomogauge.read("part/reference.stl")
        again = tomogauge.evaluate(scan, reference, out="evaluated", **options)
        self.assertEqual(found["verdict"], "pass")
        self.assertEqual(found["methods"], again["methods"])
        self.assertAlmostEqual(found["methods"]["refined"]["surface"]["signed_mean_mm"], 0.02, 1)
        self.assertTrue(os.path.exists("evaluated/report.html"))

    def test_segment_mesh_and_analyse(self):
        truth = ball((12, 9, 7))
        grey = truth * 1000.0 + np.random.default_rng(0).normal(0, 20, truth.shape)
        mask = tomogauge.segment(grey, spacing=0.5, method="otsu")
        np.testing.assert_array_equal(mask, truth)
        self.assertEqual(tomogauge.segment(grey, spacing=1, method="otsu", classes=3).max(), 2)
        vertices, faces = tomogauge.mesh(mask, label=1)
        volume = np.linalg.det(np.float64(vertices)[faces]).sum() / 6
        self.assertAlmostEqual(volume / (truth.sum() / 8), 1, 1)
        mask[15:18, 15:18, 15:18] = 0
        self.assertAlmostEqual(
            tomogauge.analyse(mask)["porosity"]["percent"], 100 * 27 / truth.sum(), delta=0.3
        )

    def test_align_finds_a_move(self):
        reference = tomogauge.mesh(ball((12, 9, 7)), spacing=1, label=1)
        moved = (reference.vertices + np.array((5, -3, 2)), reference.faces)
        matrix = tomogauge.align(moved, reference)["reference_to_scan"]
        centre = reference.vertices.mean(0)
        np.testing.assert_allclose((matrix @ [*centre, 1])[:3] - centre, (5, -3, 2), 0, 0.05)

    def test_compare_gives_rows_that_pandas_takes(self):
        folders = {"same": "truth", "upper": "upper"}
        found = tomogauge.compare(
            reference="truth", algorithm=folders, label=[1, (1, 2)], no_regions=True
        )
        dice = pd.DataFrame(found["metrics"]).groupby(["algorithm", "label"]).dice.mean()
        summary = pd.DataFrame(found["summary"]).set_index(["algorithm", "label", "metric"])
        self.assertEqual(dice["same", "1+2"], 1)
        self.assertAlmostEqual(summary["mean"]["upper", "1", "dice"], dice["upper", "1"])

    def test_a_shape_model_of_lengths(self):
        shapes = [ball((length, 8, 6)) for length in (10, 11, 12, 13, 14)]
        built = tomogauge.shape.build(shapes, spacing=1, out="model", landmarks=162, iterations=20)
        self.assertEqual([each["name"] for each in built["subjects"]], list("01234"))
        long = tomogauge.shape.sample("model", [1.0])
        self.assertAlmostEqual(
            tomogauge.shape.project("model", long, modes=1)["scores_sd"][0], 1, delta=0.4
        )

    def test_a_classifier_is_trained_kept_and_applied(self):
        truth = ball((12, 9, 7))
        noise = np.random.default_rng(0).normal(0, 20, (2, *truth.shape))
        trained = tomogauge.classify.train([(truth * 100 + noise[0], truth)], spacing=1, trees=8)
        trained.write("kept.model")
        found = tomogauge.classify.read("kept.model").apply(
            truth * 100 + noise[1], spacing=1, probabilities=True
        )
        self.assertGreater(np.mean(found.labels == truth), 0.99)
        np.testing.assert_allclose(found.probabilities[0] + found.probabilities[1], 1, 1e-4)

    def test_notes_are_warnings_and_options_are_in_the_help(self):
        with open("groups.csv", "w") as table:
            table.write("case,group\ncase-1,a\n")
        with self.assertWarnsRegex(tomogauge.Note, "no group") as caught:
            tomogauge.compare(
                reference="truth", algorithm={"a": "upper"}, groups="groups.csv", no_regions=True
            )
        self.assertEqual(caught.filename, __file__)
        self.assertIn("pass_area=PERCENT", tomogauge.evaluate.__doc__)


class Hosts(unittest.TestCase):
    def test_workers_that_are_forked_or_spawned_after_a_call(self):
        tomogauge.set_threads(2)
        _, scan = in_worker(1)
        for how in ("fork", "spawn"):
            with multiprocessing.get_context(how).Pool(2) as pool:
                found = pool.map_async(in_worker, [1, 2, 3]).get(120)
            self.assertEqual([distance for distance, _ in found], [2, 4, 6])
            np.testing.assert_array_equal(found[2][1], scan)

    def test_idle_threads_spin_briefly_unless_the_user_chose(self):
        plain = {k: v for k, v in os.environ.items() if "OMP_" not in k}
        script = "import os, tomogauge; print(os.environ.get('GOMP_SPINCOUNT'))"
        for chosen, spins in (({}, "2000"), ({"GOMP_SPINCOUNT": "7"}, "7")):
            run = subprocess.run(
                [sys.executable, "-c", script],
                env=plain | chosen | {"OMP_DISPLAY_ENV": "verbose"},
                capture_output=True,
                text=True,
                check=True,
            )
            self.assertIn(f"GOMP_SPINCOUNT = '{spins}'", run.stderr)
            self.assertEqual(run.stdout.strip(), str(chosen.get("GOMP_SPINCOUNT")))

    def test_threads(self):
        with ThreadPoolExecutor(3) as pool:
            self.assertEqual(list(pool.map(hausdorff, range(6))), [0, 2, 4, 6, 8, 10])

    def test_a_long_call_lets_python_run_and_answers_ctrl_c(self):
        many = np.random.default_rng(0).integers(1, 4000, (40, 40, 40)) * ball((20,) * 3, 40)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        with self.assertRaises(KeyboardInterrupt):
            tomogauge.metrics(many, many, spacing=1, every_label=True)
        self.assertEqual(hausdorff(1), 2)
        self.assertLess(time.monotonic() - start, 10)  # the whole call takes minutes

    def test_beside_vtk_and_open3d_whichever_comes_first(self):
        ours = (
            "import tomogauge; m = tomogauge.mesh('part/dicom', smooth=5, triangles=500)\n"
            "tomogauge.write(tomogauge.segment('part/dicom', method='otsu'), 'host.nrrd')\n"
            "tomogauge.write(m, 'host.vtp'); tomogauge.write(m, 'host.ply')\n"
        )
        theirs = "import open3d, vtk, SimpleITK\n"
        both = (
            "r = vtk.vtkXMLPolyDataReader(); r.SetFileName('host.vtp'); r.Update()\n"
            "assert r.GetOutput().GetNumberOfPolys() == len(m.faces)\n"
            "o = open3d.io.read_triangle_mesh('host.ply'); o.sample_points_uniformly(5000)"
            ".estimate_normals()\n"
            "assert tomogauge.metrics(o, SimpleITK.ReadImage('host.nrrd'))['voxel']['dice'] > 0.9\n"
        )
        for script in (ours + theirs + both, theirs + ours + both):
            subprocess.run([sys.executable, "-c", script], check=True, timeout=200)
