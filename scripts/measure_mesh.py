#!/usr/bin/env python3
"""Compares the mesh in the folder SCAN with the depth images that it was scanned from, all of them in their order.

Usage: depthloom info SOURCE --json | measure_mesh.py SCAN IMAGE...

It needs `pip install numpy scipy open3d-cpu`. The mesh is seen from every tenth pose of the trajectory, and each
pixel with a depth under 3 m gives a gap. Where the mesh has nothing, the gap is infinite.
"""
import json
import sys
from pathlib import Path

import numpy as np
import open3d
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]
EVERY = 10
RANGE_M = 3.0
NEAR_M = 0.03


def gaps_m(scan: Path, images: list[str], intrinsics: list[float], unit_m: float) -> Floats:
    stamps = np.loadtxt(scan / "frames.csv", delimiter=",", skiprows=1, usecols=0)
    if len(stamps) != len(images):
        sys.exit(f"The scan has {len(stamps)} frames, but {len(images)} images were given")
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(open3d.t.io.read_triangle_mesh(str(scan / "mesh.ply")))
    fx, fy, cx, cy = intrinsics
    gaps = []
    for pose in np.loadtxt(scan / "trajectory.txt")[::EVERY]:
        measured_m = unit_m * np.array(open3d.io.read_image(images[np.searchsorted(stamps, pose[0])]))
        y, x = np.indices(measured_m.shape)
        directions = np.stack([(x - cx) / fx, (y - cy) / fy, np.ones(x.shape)], -1)
        directions = directions @ Rotation.from_quat(pose[4:]).as_matrix().T
        rays = np.concatenate([np.broadcast_to(pose[1:4], directions.shape), directions], -1)
        drawn_m = scene.cast_rays(rays.astype(np.float32))["t_hit"].numpy()
        gaps.append(np.abs(drawn_m - measured_m)[(measured_m > 0) & (measured_m < RANGE_M)])
    return np.concatenate(gaps)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    info = json.load(sys.stdin)
    all_gaps_m = gaps_m(Path(sys.argv[1]), sys.argv[2:], info["depth"]["intrinsics"], info["depth_unit_m"])
    print(f"median gap {1e3 * np.median(all_gaps_m):.1f} mm, {(all_gaps_m < NEAR_M).mean():.1%} within 3 cm")
