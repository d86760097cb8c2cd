#!/usr/bin/env python3
"""Compares `sigma_m` of the scan in the folder SCAN with the errors of its steps. TRUTH has TUM's lines.

Usage: measure_sigma.py SCAN TRUTH

It needs `pip install numpy scipy`. A step is the shift from one pose of the trajectory to the next, in the first one's
axes, and its sigma is that of the second. One with no true pose within 20 ms of either end is left out.
"""
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]
MAX_GAP_S = 0.02


def nearest_rows(rows: Floats, stamps: Floats) -> Floats:
    return rows[[np.abs(rows[:, 0] - stamp).argmin() for stamp in stamps]]


def steps_m(path: Floats) -> Floats:
    return Rotation.from_quat(path[:-1, 4:]).inv().apply(np.diff(path[:, 1:4], axis=0))


def errors_and_sigmas_m(scan: Path, truth: Path) -> tuple[Floats, Floats]:
    path = np.loadtxt(scan / "trajectory.txt")
    true_path = nearest_rows(np.loadtxt(truth), path[:, 0])
    frames = np.genfromtxt(scan / "frames.csv", delimiter=",", skip_header=1, usecols=(0, 3))
    is_paired = np.abs(true_path[:, 0] - path[:, 0]) <= MAX_GAP_S
    is_known = is_paired[:-1] & is_paired[1:]
    errors = np.linalg.norm(steps_m(path) - steps_m(true_path), axis=1)
    return errors[is_known], nearest_rows(frames, path[1:, 0])[is_known, 1]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    errors_m, sigmas_m = errors_and_sigmas_m(Path(sys.argv[1]), Path(sys.argv[2]))
    print(
        f"{(errors_m <= 3 * sigmas_m).sum()} of {len(errors_m)} steps within three sigmas;",
        f"median error {1e3 * np.median(errors_m):.1f} mm, median sigma {1e3 * np.median(sigmas_m):.1f} mm",
    )
