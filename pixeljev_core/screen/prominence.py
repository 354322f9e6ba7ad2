"""Finds the one of a list that looks unlike the rest. Many pages mark what is selected only so."""

import numpy as np

from pixeljev_core.screen.scene import SEEN_LISTS, Scene
from pixeljev_core.screen.structure import Indices, Numbers

_LEAST_SEEN = 0.03


def prominence(scene: Scene) -> tuple[Numbers, Numbers]:
    """Each row's share of the unlikeness in any of its lists, and that by how unlike it is."""
    found = [_in_lists(scene, scene.lists[name]) for name in SEEN_LISTS]
    shares, weighted = np.max(found, axis=0)
    return shares, weighted


def _in_lists(scene: Scene, lists: Indices) -> tuple[Numbers, Numbers]:
    distances = np.zeros(len(lists))
    is_seen = scene.is_counted & scene.is_pictured
    if scene.colours:
        vivid = np.sqrt(scene.colours.vividness)
        looks = np.column_stack([*scene.colours.means, vivid / 2, scene.contrasts / 3])
        for number in np.flatnonzero(np.bincount(lists[is_seen]) > 1):
            peers = np.flatnonzero(is_seen & (lists == number))
            distances[peers] = np.abs(looks[peers] - np.median(looks[peers], axis=0)).max(axis=1)
    shares = distances**2 / (np.bincount(lists, distances**2)[lists] + _LEAST_SEEN**2)
    return shares, 2 * shares * np.sqrt(distances)
