"""A scikit-learn forest on scikit-image's multi-scale features, as ilastik does it.

Usage: classify_peer.py TRAIN_SCAN TRAIN_LABELS SCAN LABELS
Learns from 1% of the first scan, classifies the second, and prints each label's Jaccard index.
"""
import sys

import numpy as np
import SimpleITK as sitk
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier


def voxels(path: str) -> np.ndarray:
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def features(path: str) -> np.ndarray:
    grey = voxels(path).astype(np.float32)
    grey = (grey - grey.mean()) / grey.std()
    return multiscale_basic_features(grey, sigma_min=1, sigma_max=8).reshape(grey.size, -1)


def main(train_scan: str, train_labels: str, scan: str, labels: str) -> None:
    known = voxels(train_labels).ravel()
    taken = np.random.default_rng(0).random(known.size) < 0.01
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0)
    found = forest.fit(features(train_scan)[taken], known[taken]).predict(features(scan))
    truth = voxels(labels).ravel()
    for label in np.unique(truth):
        ours, true = found == label, truth == label
        print(label, round((ours & true).sum() / (ours | true).sum(), 3))


if __name__ == "__main__":
    main(*sys.argv[1:])
