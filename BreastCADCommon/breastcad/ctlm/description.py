"""The features of one object, from its outline and the volume alone, on the volume's cubic grid."""

import numpy as np

from breastcad.ctlm.features import DISTANCES, TEXTURES
from breastcad.ctlm.settings import CtlmSettings
from breastcad.ctlm.volume import Volume
from breastcad.features import compactness
from breastcad.features.glcm import glcm_features, quantise
from breastcad.image import Array, Region

_HALF_SPHERE = compactness.even_directions(60)
_RAY_STEP_MM = 2
_RAYS_MM = np.array([_HALF_SPHERE, -_HALF_SPHERE])[:, :, None] * np.arange(0, 25, _RAY_STEP_MM)[:, None]
"""`[way, direction, step, axis]`."""
_UNLIKE = -8  # Below these log-odds, the network's answer means only "no".
_DARK = 0.02  # Keeps ratios finite for an outline drawn on plain tissue.


def describe(volume: Volume, region: Region, settings: CtlmSettings) -> dict[str, float]:
    step_mm = volume.grid.step_mm
    spacing_mm = (step_mm, step_mm, step_mm)
    features = {
        "classical_compactness": compactness.classical_compactness(region.mask, spacing_mm),
        "discrete_compactness": compactness.discrete_compactness(region.mask, spacing_mm),
        "sphere_overlap": compactness.sphere_overlap(region.mask, spacing_mm),
        "moment_compactness": compactness.moment_compactness(region.mask, spacing_mm),
    }
    if settings.evens_background:
        voxels = np.argwhere(region.mask) + region.corner
        features |= (
            _swelling(volume, voxels) | _position(volume, voxels) | {"ring_strength": _ring_strength(volume, region)}
        )
    if settings.resemblance:
        log_odds = volume.log_odds[region.box][region.mask].clip(min=_UNLIKE)
        features |= {"peak_resemblance": log_odds.max(), "mean_resemblance": log_odds.mean()}
    if settings.texture:
        texture = glcm_features(quantise(volume.values[region.box], region.mask, settings.grey_levels), DISTANCES)
        for name, source in TEXTURES.items():
            features |= {f"{name}_{step}": value for step, value in zip(DISTANCES, texture[source], strict=True)}
    return {name: float(value) for name, value in features.items()}


def _swelling(volume: Volume, voxels: Array) -> dict[str, float]:
    blood, (z, y, x) = volume.blood, voxels.T
    excess, blurred, blobness = blood.excess[z, y, x], blood.blurred[:2, z, y, x], blood.blobness[:, z, y, x]
    brightness = np.percentile(excess, 80) + _DARK

    # Rays leave the most swollen point, or the brightest if there is none, and never brighten again.
    focus = voxels[np.argmax(blobness[1:].max(axis=0) + 1e-3 * blurred[1])]
    rays = np.clip(np.rint(focus + _RAYS_MM / blood.step_mm).astype(int), 0, np.subtract(blood.excess.shape, 1))
    sharp, smooth = (
        np.minimum.accumulate(array[tuple(np.moveaxis(rays, -1, 0))], axis=-1)
        for array in (blood.excess, blood.blurred[0])
    )
    chords_mm = np.clip((sharp / brightness - 0.35) / 0.3, 0, 1).sum(axis=(0, 2)) * _RAY_STEP_MM
    lasting = smooth / (blurred[0].max() + _DARK)
    return {
        "thickness_mm": max(chords_mm.min() - _RAY_STEP_MM, 0),
        "bulge": np.log(blobness[1].max() + _DARK),
        "relative_bulge": np.log(blobness[1].max() / blood.usual_blobness + 0.3),
        "broad_bulge": np.log(blobness[2:].max() + _DARK),
        "roundness": blobness.max() / brightness,
        "sharpest_bulge": blobness[0].max() / brightness,
        "mean_bulge": blobness[0].mean() / brightness,
        "swollen_bulk": np.log1p(blobness[0].sum() * blood.step_mm**3 / blood.usual_blobness / 10),
        "continuation": lasting[..., 24 // _RAY_STEP_MM].max(),
        "entanglement": lasting[..., 18 // _RAY_STEP_MM].mean(),
    }


def _position(volume: Volume, voxels: Array) -> dict[str, float]:
    """Each distance is capped, so that it says "not near" and nothing of the breast's size."""
    centre, step_mm = voxels.mean(axis=0), volume.grid.step_mm
    chest_wall = 0 if volume.nipple[0] > len(volume.values) / 2 else len(volume.values) - 1
    return {
        "skin_depth_mm": min(volume.skin_distance_mm[tuple(voxels.T)].mean(), 16),
        "nipple_gap_mm": min(float(np.linalg.norm(centre - volume.nipple)) * step_mm, 40),
        "chest_gap_mm": min(abs(centre[0] - chest_wall) * step_mm, 15),
    }


def _ring_strength(volume: Volume, region: Region) -> float:
    """A ring counts for nothing if the outline holds under half of it, and in full from three quarters."""
    strengths = [0.0]
    for ring in volume.rings:
        points = np.rint(ring.points).astype(int) - region.corner
        in_box = points[((points >= 0) & (points < region.mask.shape)).all(axis=1)]
        share = np.count_nonzero(region.mask[tuple(in_box.T)]) / len(points)
        strengths.append(ring.strength * min(4 * share - 2, 1))
    return max(strengths)
