"""An elastic curve drawn to a picture's edges by gradient vector flow (Xu and Prince).

>>> flow = gradient_vector_flow(edge_map(pixels))
>>> contour = snake(flow, rough_contour, closed=True)

Curves are rows of `(row, column)` in pixels.
"""

import numpy as np
from scipy import ndimage

from breastcad.image import Array


def edge_map(pixels: Array, sigma: float = 1.0) -> Array:
    """The gradient's magnitude, from 0 to 1."""
    edges = ndimage.gaussian_gradient_magnitude(pixels.astype(np.float32), sigma)
    return edges / (edges.max() or 1)


def gradient_vector_flow(edges: Array, regularity: float = 0.2, steps: int = 60) -> Array:
    """`[2, row, column]`: the gradient of `edges`, diffused into flat areas so that an edge pulls from afar."""
    gradient = np.array(np.gradient(edges), dtype=np.float32)
    strength = (gradient**2).sum(axis=0)
    flow = gradient
    for _ in range(steps):
        flow = flow + regularity * ndimage.laplace(flow, mode="nearest", axes=(1, 2)) - strength * (flow - gradient)
    return flow


def snake(
    flow: Array, start: Array, *, closed: bool, tension: float = 0.05, rigidity: float = 0.1, steps: int = 60
) -> Array:
    """The curve after it has followed `flow`. An open curve keeps its ends where they are."""
    identity = np.eye(len(start))
    if closed:
        slope = np.roll(identity, 1, axis=1) - identity
        bend = slope @ slope
    else:
        slope, bend = np.diff(identity, axis=0), np.diff(identity, 2, axis=0)
    stiffness = tension * slope.T @ slope + rigidity * bend.T @ bend
    free = np.ones((len(start), 1))
    if not closed:
        stiffness[[0, -1]] = free[[0, -1]] = 0
    relax = np.linalg.inv(identity + stiffness)

    # The pull is of one strength everywhere, except right at an edge, where it must fade for the curve to rest.
    length = np.hypot(*flow)
    pull = 0.5 * flow / (length + 0.02 * length.max() + np.finfo(np.float32).tiny)
    curve = start.astype(float)
    for _ in range(steps):
        force = np.column_stack([ndimage.map_coordinates(part, curve.T, order=1, mode="nearest") for part in pull])
        curve = relax @ (curve + free * force)
    return curve
