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
    "detector": "12daf4286a0caf0e2c7638a76907b55da13e3bf2a651128d112748c486ff89e9",
    "segmenter": "5b5c89b2c6865a70593ea8b63eb2634db019902c70e34fad79d822ccc70a5adc",
    "classifier": "c88f1f8d3f4e13c56af276be4b93f2dea46eaf783044ca3a28528ef4634cf582",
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
