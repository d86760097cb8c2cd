#!/usr/bin/env python3
"""Compares a textured model with every tenth image of the TUM-layout FOLDER that it was scanned from.

Usage: measure_texture.py MODEL.obj TRAJECTORY FOLDER

It needs `pip install numpy scipy open3d-cpu`, and prints three figures:
  detail  the correlation of the two brightnesses, each less its own blur over 4 pixels
  PSNR    in dB, after each image's mean colour has been matched, since the camera's exposure varies
  seams   the mean step in colour, in levels, between the two sides of an edge where the atlas is cut
"""
import sys
from pathlib import Path

import numpy as np
import open3d
from numpy.typing import NDArray
from scipy.ndimage import binary_erosion, gaussian_filter, map_coordinates
from scipy.spatial.transform import Rotation

from time_open3d import read_list

Floats = NDArray[np.float64]
EVERY = 10
BLUR_PIXELS = 4


class Model:
    def __init__(self, path: Path) -> None:
        rows = [line.split() for line in path.read_text().splitlines()]
        # An OBJ file has y up, and a trajectory y down.
        points = np.array([row[1:4] for row in rows if row[:1] == ["v"]], float) * [1, -1, -1]
        places = np.array([row[1:3] for row in rows if row[:1] == ["vt"]], float)
        faces = [[corner.split("/")[:2] for corner in row[1:]] for row in rows if row[:1] == ["f"]]
        corners = np.array(faces, int) - 1
        self.positions: Floats = points[corners[..., 0]]
        self.places: Floats = places[corners[..., 1]]
        self.atlas = np.array(open3d.io.read_image(str(path.with_name(f"{path.stem}_texture.png"))))
        self.scene = open3d.t.geometry.RaycastingScene()
        self.scene.add_triangles(points.astype(np.float32), corners[..., 0].astype(np.uint32))

    def colours_at(self, places: Floats) -> Floats:
        height, width = self.atlas.shape[:2]
        at = [(1 - places[..., 1]) * height - 0.5, places[..., 0] * width - 0.5]
        return np.stack([map_coordinates(self.atlas[..., c], at, float, order=1) for c in range(3)], -1)

    def seen_along(self, origin: Floats, directions: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The colour at each ray, and whether it met the model."""
        rays = np.concatenate([np.broadcast_to(origin, directions.shape), directions], -1)
        hits = self.scene.cast_rays(rays.astype(np.float32))
        is_hit = np.isfinite(hits["t_hit"].numpy())
        places = self.places[np.where(is_hit, hits["primitive_ids"].numpy(), 0)]
        shares = hits["primitive_uvs"].numpy()[..., None]
        first = places[..., 0, :]
        return self.colours_at(first + (shares * (places[..., 1:, :] - first[..., None, :])).sum(-2)), is_hit

    def seam_levels(self) -> float:
        middles = ((self.positions + np.roll(self.positions, 1, 1)) / 2).reshape(-1, 3).round(5)
        places = ((self.places + np.roll(self.places, 1, 1)) / 2).reshape(-1, 2)
        order = np.lexsort(middles.T)
        middles, places = middles[order], places[order]
        is_cut = (middles[1:] == middles[:-1]).all(1) & (np.abs(places[1:] - places[:-1]) > 1e-5).any(1)
        return float(np.abs(self.colours_at(places[1:][is_cut]) - self.colours_at(places[:-1][is_cut])).mean())


def detail_of(image: Floats) -> Floats:
    grey = image.mean(-1)
    return grey - gaussian_filter(grey, BLUR_PIXELS)


def detail_and_psnr(model: Model, path: Floats, folder: Path) -> Floats:
    fx, fy, cx, cy = np.loadtxt(folder / "calibration.txt")
    figures = []
    for stamp, file in list(read_list(folder, "rgb.txt").items())[::EVERY]:
        if not path[0, 0] <= stamp <= path[-1, 0]:
            continue
        after = max(int(np.searchsorted(path[:, 0], stamp)), 1)
        first, second = path[after - 1], path[after].copy()
        second[4:] *= np.sign(first[4:] @ second[4:])
        pose = first + (second - first) * (stamp - first[0]) / (second[0] - first[0])
        real = np.array(open3d.io.read_image(file), float)
        y, x = np.indices(real.shape[:2])
        directions = np.stack([(x - cx) / fx, (y - cy) / fy, np.ones(x.shape)], -1)
        drawn, is_hit = model.seen_along(pose[1:4], directions @ Rotation.from_quat(pose[4:]).as_matrix().T)
        inside = binary_erosion(is_hit, iterations=2 * BLUR_PIXELS)
        detail = np.corrcoef(detail_of(real)[inside], detail_of(drawn)[inside])[0, 1]
        figures.append([detail, 10 * np.log10(255**2 / (real - drawn)[inside].var(0).mean())])
    return np.mean(figures, 0)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    textured = Model(Path(sys.argv[1]))
    mean_detail, mean_psnr = detail_and_psnr(textured, np.loadtxt(sys.argv[2]), Path(sys.argv[3]))
    print(f"detail {mean_detail:.3f}, PSNR {mean_psnr:.2f} dB, seams {textured.seam_levels():.1f} levels")
