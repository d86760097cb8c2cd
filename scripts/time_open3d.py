#!/usr/bin/env python3
"""Prints the median and the p99 of Open3D's frame time, in ms, on the first FRAMES of a TUM-layout FOLDER.

Usage: time_open3d.py FOLDER FRAMES

It needs `pip install numpy open3d-cpu`. The voxel and the range are Depthloom's defaults, and a frame is timed as
`depthloom bench` times one: from decoded images to the end of its tracking, fusion and raycast.
"""
import sys
import time
from pathlib import Path

import numpy as np
import open3d
from open3d.core import Device, Tensor
from open3d.t.pipelines import slam

VOXEL_M = 0.01
RANGE_M = 4.0
UNITS_A_METRE = 5000.0
# The rest are the values of Open3D's own dense SLAM example.
BLOCK_SIDE = 16
BLOCKS = 20_000
TRUNCATION_VOXELS = 8.0
MAX_GAP_M = 0.07
NEAREST_M = 0.1


def read_list(folder: Path, name: str) -> dict[float, str]:
    """Each image's path by its stamp."""
    rows = [line.split() for line in (folder / name).read_text().splitlines() if line[:1].isdigit()]
    return {float(stamp): str(folder / file) for stamp, file in rows}


def frame_times_ms(folder: Path, count: int) -> list[float]:
    fx, fy, cx, cy = np.loadtxt(folder / "calibration.txt")
    lens = Tensor(np.array([[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]]))
    device = Device("CPU:0")
    depths = list(read_list(folder, "depth.txt").items())[:count]
    colours = read_list(folder, "rgb.txt")
    first = open3d.t.io.read_image(depths[0][1])
    live, seen = (slam.Frame(first.rows, first.columns, lens, device) for _ in range(2))
    pose = Tensor(np.identity(4))
    model = slam.Model(VOXEL_M, BLOCK_SIDE, BLOCKS, pose, device)

    times_ms = []
    for number, (stamp, depth_file) in enumerate(depths):
        depth = open3d.t.io.read_image(depth_file)
        colour = open3d.t.io.read_image(colours[min(colours, key=lambda other: abs(other - stamp))])
        started = time.perf_counter()
        live.set_data_from_image("depth", depth)
        live.set_data_from_image("color", colour)
        if number > 0:
            try:
                pose = pose @ model.track_frame_to_model(live, seen, UNITS_A_METRE, RANGE_M, MAX_GAP_M).transformation
            except RuntimeError:
                # A frame that it loses is quick, and would flatter it.
                continue
        model.update_frame_pose(number, pose)
        model.integrate(live, UNITS_A_METRE, RANGE_M, TRUNCATION_VOXELS)
        model.synthesize_model_frame(seen, UNITS_A_METRE, NEAREST_M, RANGE_M, TRUNCATION_VOXELS, False)
        times_ms.append(1e3 * (time.perf_counter() - started))
    return times_ms


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    print(*np.percentile(frame_times_ms(Path(sys.argv[1]), int(sys.argv[2])), [50, 99]).round(3))
