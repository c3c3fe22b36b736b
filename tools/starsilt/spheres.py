"""Draws spheres into an array of pixels, the nearest in front."""

import numpy as np

from .units import Numbers

LEAST_RADIUS = 0.75  # pixels
SAMPLES_AT_ONCE = 2**21
# Right, up and towards the viewer.
LIGHT = np.array([-0.4, 0.5, 0.77])


def shade(normal: Numbers, color: Numbers) -> Numbers:
    facing = np.clip(normal @ LIGHT, 0, 1)[:, None]
    return np.asarray(np.clip(color * (0.3 + 0.75 * facing) + 0.3 * facing**30, 0, 1))


def render_spheres(
    center: Numbers, radius: Numbers, color: Numbers, shape: tuple[int, int]
) -> Numbers:
    """An RGBA picture, indexed [up, right], and clear where there is no sphere.

    `center` is right, up and towards the viewer. All lengths are in pixels, from the lower left.
    """
    radius = np.maximum(radius, LEAST_RADIUS)
    size = np.array(shape[::-1])
    first = np.clip(np.floor(center[:, :2] - radius[:, None]), 0, size).astype(np.int64)
    sides = np.clip(np.ceil(center[:, :2] + radius[:, None]), 0, size).astype(np.int64) - first
    area = sides.prod(axis=1)
    nearest = np.full(size.prod(), -np.inf)
    owner = np.full(size.prod(), -1)

    batch_of = np.cumsum(area) // SAMPLES_AT_ONCE
    for batch in np.split(np.arange(len(radius)), np.flatnonzero(np.diff(batch_of)) + 1):
        sphere = np.repeat(batch, area[batch])
        starts = np.cumsum(area[batch]) - area[batch]
        up, right = np.divmod(
            np.arange(len(sphere)) - np.repeat(starts, area[batch]), sides[sphere, 0]
        )
        right += first[sphere, 0]
        up += first[sphere, 1]
        aside = (right + 0.5 - center[sphere, 0]) ** 2 + (up + 0.5 - center[sphere, 1]) ** 2
        bulge = radius[sphere] ** 2 - aside
        hit = bulge >= 0
        sphere, pixel = sphere[hit], (up * size[0] + right)[hit]
        height = center[sphere, 2] + np.sqrt(bulge[hit])
        np.maximum.at(nearest, pixel, height)
        in_front = height == nearest[pixel]
        owner[pixel[in_front]] = sphere[in_front]

    pixel = np.flatnonzero(owner >= 0)
    sphere = owner[pixel]
    surface = np.stack([pixel % size[0] + 0.5, pixel // size[0] + 0.5, nearest[pixel]], axis=1)
    picture = np.zeros((size.prod(), 4))
    picture[pixel, :3] = shade((surface - center[sphere]) / radius[sphere, None], color[sphere, :3])
    picture[pixel, 3] = 1
    return picture.reshape(*shape, 4)
