"""From a scan to its objects: segment the blood-rich volume, then cut it up. All regions are on the posed scan."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from breastcad.ctlm.dissociation import dissociate
from breastcad.ctlm.lookalikes import find_lookalikes
from breastcad.ctlm.scan import Scan
from breastcad.ctlm.settings import CtlmSettings, Segmenter
from breastcad.ctlm.swellings import find_swellings
from breastcad.image import Array, Mask, Region
from breastcad.segmentation.clustering import boundaries, colour_quantisation, k_means
from breastcad.segmentation.fuzzy_c_means import fuzzy_c_means

SEGMENTERS: dict[Segmenter, Callable[[Array, int], Array]] = {
    "fuzzy-c-means": fuzzy_c_means,
    "k-means": k_means,
    "colour-quantisation": colour_quantisation,
}
_HALO_MM = 4
_TISSUE_EXCESS = 0.1


def blood_rich_volume(scan: Scan, settings: CtlmSettings) -> Mask:
    """Only the breast is clustered, so the air takes no cluster."""
    box, inside = scan.breast.box, scan.breast.mask
    if settings.outliner == "centroid-split":
        values, clustered, boundary = scan.slices[box], scan.slices[box][inside], -1
    else:
        # With plain tissue left out and bright lesions capped, all but the darkest cluster are vessels.
        excess = scan.relief.excess
        values, clustered, boundary = scan.grid.restore(excess)[box], np.minimum(excess[excess > _TISSUE_EXCESS], 1), 0
    volume = np.zeros(scan.slices.shape, dtype=bool)
    if clustered.size and np.ptp(clustered) > 0:
        centres = SEGMENTERS[settings.segmenter](clustered, settings.cluster_count)
        volume[box] = inside & (values > boundaries(centres)[boundary])
    return volume


def find_objects(scan: Scan, settings: CtlmSettings) -> list[Region]:
    """No two overlap."""

    def cut_up(volume: Mask) -> list[Region]:
        return dissociate(volume, scan.spacing_mm, settings.dissociation_mm, settings.min_volume_mm3)

    volume = blood_rich_volume(scan, settings)
    if settings.outliner == "centroid-split":
        return cut_up(volume)
    shapes, halo = [], np.zeros(scan.values.shape, dtype=bool)
    lookalikes = find_lookalikes(scan.resemblance) if settings.outliner == "network-split" else []
    for shape in lookalikes + _rings_and_swellings(scan, lookalikes):
        region = scan.grid.restore_region(shape)
        if region.voxel_count * np.prod(scan.spacing_mm) >= settings.min_volume_mm3:
            volume[region.box] &= ~region.mask
            halo[shape.box] |= shape.mask
            shapes.append(region)
    # The blurred rim that a swelling leaves behind is no vessel: it is no ridge, or it leads nowhere.
    halo = _with_rim(halo, scan)
    volume &= scan.grid.restore(halo & (scan.relief.excess < 1.1 * scan.relief.blurred[0])) < 0.5
    beside = scan.grid.restore(halo) > 0.5
    return shapes + [vessel for vessel in cut_up(volume) if beside[vessel.box][vessel.mask].mean() < 0.7]


def _with_rim(mask: Mask, scan: Scan) -> Mask:
    return ndimage.binary_dilation(mask, iterations=round(_HALO_MM / scan.grid.step_mm))


def _rings_and_swellings(scan: Scan, lookalikes: Sequence[Region]) -> list[Region]:
    """Those that the network passed over. A site's own model may find angiogenesis among them."""
    taken, rings = np.zeros(scan.values.shape, dtype=bool), []
    for region in lookalikes:
        taken[region.box] |= region.mask
    taken = _with_rim(taken, scan)
    for ring in scan.rings:
        region = ring.region(scan.relief)
        rings.append(Region.from_mask(region.mask & ~taken[region.box], region.corner))
        taken[region.box] |= region.mask
    return [shape for shape in rings + find_swellings(scan.relief, taken) if shape.voxel_count]
