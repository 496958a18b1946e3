"""Showing a mammogram to the networks."""

from typing import Any

import numpy as np

from breastcad import networks
from breastcad.image import Array, Image, Point
from breastcad.imaging.orientation import Reorientation
from breastcad.mammo.network_layout import PATCH_SIDE, SIDE_MULTIPLE
from breastcad.mammo.patch import Patch
from breastcad.pipeline.method import Method

SHIPPED_NETWORKS = {
    "detector": "4fd2199777401f9479f0d319f7808c1a2601722b5f1297f330f5fc708f0e136f",
    "segmenter": "76d6bf4bb4be03e054ca82bbc566d7916f36a8a8e54dc41bf86f7da7b1818e88",
    "classifier": "f660fcc979a83e319a109e2999e300cf2d498c476c1066043c66ae39bd26dce1",
}


def weights_of(method: Method[Any], role: str) -> str:
    """A method that names no networks still searches, with the shipped ones."""
    return method.networks.get(role, SHIPPED_NETWORKS[role])


def network_patch(image: Image, centre: Point, width_mm: float) -> Patch:
    spacing_mm = width_mm / PATCH_SIDE
    return Patch.cut(image, centre, (width_mm - spacing_mm) / 2, spacing_mm)


def run_on_patch(weights: str, patch: Patch) -> dict[str, Array]:
    """Maps are centred on the patch's middle pixel, to within half a pixel."""
    return run_upright(weights, darkened(patch.values, patch.known))


def darkened(plane: Array, known: Array) -> Array:
    """What lies beyond the image looks like air."""
    return np.where(known, plane, plane[known].min())


def run_upright(weights: str, plane: Array) -> dict[str, Array]:
    """The outputs for one plane, with any maps among them lying as the plane does.

    The plane is first turned to a pose that its own pixels define, so mirroring or turning an image changes nothing.
    """
    plane = (plane - plane.min()) / (np.ptp(plane) or 1)
    profiles = plane.sum(axis=1, dtype=float), plane.sum(axis=0, dtype=float)
    moments = np.array([profile @ np.linspace(-1, 1, len(profile)) for profile in profiles])
    order = np.argsort(np.abs(moments))
    turn = Reorientation((0, *order + 1), tuple(np.flatnonzero(moments[order] > 0) + 1))
    upright = turn.array(plane[None])
    rows, columns = np.array(upright.shape[1:]) // SIDE_MULTIPLE * SIDE_MULTIPLE
    outputs = networks.run(weights, image=np.ascontiguousarray(upright[None, :, :rows, :columns], dtype=np.float32))
    return {name: (turn.inverse.array(each) if each.ndim == 3 else each)[0] for name, each in outputs.items()}
