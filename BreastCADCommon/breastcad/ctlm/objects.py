"""From a volume to its objects: segment the blood, then cut it up. All regions are on its reoriented slices."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from breastcad.ctlm.detection import detect_lesions, joined
from breastcad.ctlm.dissociation import dissociate
from breastcad.ctlm.settings import CtlmSettings, Segmenter
from breastcad.ctlm.swellings import find_swellings
from breastcad.ctlm.volume import Volume
from breastcad.image import Array, Mask, Region
from breastcad.pipeline.method import Method
from breastcad.segmentation.clustering import boundaries, colour_quantisation, k_means
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means

SEGMENTERS: dict[Segmenter, Callable[[Array, int], Array]] = {
    "fuzzy-c-means": fuzzy_c_means,
    "k-means": k_means,
    "colour-quantisation": colour_quantisation,
}
_HALO_MM = 4
_TISSUE_EXCESS = 0.1


def blood_rich_volume(volume: Volume, settings: CtlmSettings) -> Mask:
    """Only the breast is clustered, so the air takes no cluster."""
    box, inside = volume.breast.box, volume.breast.mask
    if settings.evens_background:
        # With plain tissue left out and bright lesions capped, all but the darkest cluster are vessels.
        excess = volume.blood.excess
        values, boundary = volume.grid.restore(excess)[box], 0
        clustered = np.minimum(excess[excess > _TISSUE_EXCESS], 1)
    else:
        values, boundary = volume.slices[box], -1
        clustered = values[inside]
    blood_rich = np.zeros(volume.slices.shape, dtype=bool)
    if clustered.size and np.ptp(clustered) > 0:
        centres = SEGMENTERS[settings.segmenter](clustered, settings.cluster_count)
        blood_rich[box] = inside & (values > boundaries(centres)[boundary])
    return blood_rich


def find_objects(volume: Volume, method: Method[CtlmSettings]) -> list[Region]:
    """No two overlap."""
    settings = method.settings

    def cut_up(blood_rich: Mask) -> list[Region]:
        return dissociate(blood_rich, volume.spacing_mm, settings.dissociation_mm, settings.min_volume_mm3)

    blood_rich = blood_rich_volume(volume, settings)
    if not settings.evens_background:
        return cut_up(blood_rich)
    shapes, halo = [], np.zeros(volume.values.shape, dtype=bool)
    detections = detect_lesions(volume.log_odds) if settings.outliner == "network-split" else []
    if method.version("network-split") > 1 and detections:
        detections = joined(detections, volume.log_odds, volume.grid.step_mm)
        # A vessel that kept a lesion's rim would be flagged for it.
        blood_rich &= volume.grid.restore(ndimage.binary_dilation(volume.log_odds > 0)) < 0.5
    for shape in detections + _rings_and_swellings(volume, detections):
        region = volume.grid.restore_region(shape)
        if region.voxel_count * np.prod(volume.spacing_mm) >= settings.min_volume_mm3:
            blood_rich[region.box] &= ~region.mask
            halo[shape.box] |= shape.mask
            shapes.append(region)
    # The blurred rim that a swelling leaves behind is no vessel: it is no ridge, or it leads nowhere.
    halo = _with_rim(halo, volume)
    blood_rich &= volume.grid.restore(halo & (volume.blood.excess < 1.1 * volume.blood.blurred[0])) < 0.5
    beside = volume.grid.restore(halo) > 0.5
    return shapes + [vessel for vessel in cut_up(blood_rich) if beside[vessel.box][vessel.mask].mean() < 0.7]


def _with_rim(mask: Mask, volume: Volume) -> Mask:
    return ndimage.binary_dilation(mask, iterations=round(_HALO_MM / volume.grid.step_mm))


def _rings_and_swellings(volume: Volume, detections: Sequence[Region]) -> list[Region]:
    """Those that the network passed over. A site's own model may find angiogenesis among them."""
    taken, rings = np.zeros(volume.values.shape, dtype=bool), []
    for region in detections:
        taken[region.box] |= region.mask
    taken = _with_rim(taken, volume)
    for ring in volume.rings:
        region = ring.region(volume.blood)
        rings.append(Region.from_mask(region.mask & ~taken[region.box], region.corner))
        taken[region.box] |= region.mask
    return [shape for shape in rings + find_swellings(volume.blood, taken) if shape.voxel_count]
