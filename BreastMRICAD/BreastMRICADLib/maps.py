"""Which colour maps a study has, and what each is made from. It needs no Qt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from breastcad.findings import LabelMap
from breastcad.image import Image, Region
from breastcad.imaging.regions import union
from breastcad.mri import MriSettings, Phases
from breastcad.mri.breast_maps import breast_map
from breastcad.mri.functional_volume import functional_volume, lesion_box
from breastcad_slicer.scene.measurer import Inputs
from breastcad_slicer.scene.review import Review
from BreastMRICADLib.logic import DceVolume, Mapped, MriChoices

FTV_COLOUR = (60, 230, 60)


@dataclass(frozen=True)
class MapSource:
    make: Callable[[], LabelMap]
    """It touches no node."""
    made_from: object
    """Differs whenever the map would."""
    grid: Image
    is_slow: bool = False


def available_maps(review: Review[MriChoices]) -> tuple[Mapped, ...]:
    if not review.images or review.unaided:
        return ()
    image = review.images[0]
    phases = DceVolume(image.volume).phases
    if phases.pre is None or image.study.grey_scale_problem:
        return ()
    return ("pe",) if phases.late is None else ("findings", "ftv", "curve", "pe", "ser")


def map_source(review: Review[MriChoices]) -> MapSource | None:
    """That of the map which the user has chosen, if there is anything to map."""
    kind = review.state.choices.mapped
    if not review.state.choices.kinetics_map or kind not in available_maps(review):
        return None
    image, settings = review.images[0], review.model.method.settings
    dce, inputs = DceVolume(image.volume), image.inputs
    study = inputs.study
    if kind == "findings":
        maps = image.measured.analysis.maps if image.measured and image.findings else ()
        return MapSource(lambda: maps[0], maps[0], study.image) if maps else None
    if kind == "ftv":
        regions = [each.region for each in image.annotation.findings.values() if each.region.mask.size]
        make = partial(_counted, inputs, dce.phases, regions, settings)
        return MapSource(make, (inputs.revision, regions, settings), study.image) if regions else None
    breast = image.breast if image.breast and image.breast.mask.size else None
    area = breast or Region(np.broadcast_to(True, study.image.array.shape))
    make = partial(breast_map, study, dce.phases, area, kind, settings.ftv_pe_percent)
    return MapSource(make, (kind, dce.revision, breast, settings.ftv_pe_percent), study.image, is_slow=True)


def _counted(inputs: Inputs, phases: Phases, regions: Sequence[Region], settings: MriSettings) -> LabelMap:
    study = inputs.study
    boxes = (lesion_box(region, study.image, inputs.request.boxes) for region in regions)
    counted = [functional_volume(study, phases, box, settings, inputs.request.omitted).region for box in boxes]
    return LabelMap("Functional tumour volume", {"counted": union(counted)}, {"counted": FTV_COLOUR})
