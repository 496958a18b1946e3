"""Which colour maps a study has, and what each is made from. It needs no Qt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from breastcad.findings import LabelMap, Request
from breastcad.image import Image, Region
from breastcad.imaging.regions import union
from breastcad.mri import MriSettings
from breastcad.mri.breast_maps import breast_map
from breastcad.mri.functional_volume import functional_volume, lesion_box
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from BreastMRICADLib.logic import Analysed, DceVolume, Mapped, MriChoices

FTV_COLOUR = (60, 230, 60)


@dataclass(frozen=True)
class MapSource:
    make: Callable[[], LabelMap]
    """It touches no node."""
    made_from: object
    """Differs whenever the map would."""
    grid: Image


def available_maps(review: Review[MriChoices], image: ReviewedImage) -> tuple[Mapped, ...]:
    phases = DceVolume(image.volume).phases
    if review.unaided or phases.pre is None or image.study.grey_scale_problem:
        return ()
    return ("pe",) if phases.late is None else ("findings", "ftv", "curve", "pe", "ser")


def map_source(review: Review[MriChoices], image: ReviewedImage) -> MapSource | None:
    """That of the map which the user has chosen, if there is anything to map."""
    kind = review.state.choices.mapped
    if not review.state.choices.kinetics_map or kind not in available_maps(review, image):
        return None
    analysed, settings = Analysed.of(image), review.model.method.settings
    study = analysed.study
    if kind == "findings":
        maps = image.measured.analysis.maps if image.measured and image.findings else ()
        return MapSource(lambda: maps[0], maps[0], study.image) if maps else None
    if kind == "ftv":
        regions = [each.region for each in image.annotation.findings.values() if each.region.mask.size]
        request = image.inputs.request
        make = partial(_counted, analysed, request, regions, settings)
        return MapSource(make, (analysed.revision, request, regions, settings), study.image) if regions else None
    breast = image.breast if image.breast and image.breast.mask.size else None
    area = breast or Region(np.broadcast_to(True, study.image.array.shape))
    make = partial(breast_map, study, analysed.phases, area, kind, settings.ftv_pe_percent)
    return MapSource(make, (kind, analysed.revision, breast, settings.ftv_pe_percent), study.image)


def _counted(analysed: Analysed, request: Request, regions: Sequence[Region], settings: MriSettings) -> LabelMap:
    study, phases = analysed.study, analysed.phases
    boxes = (lesion_box(region, study.image, request.boxes) for region in regions)
    counted = [functional_volume(study, phases, box, settings, request.omitted).region for box in boxes]
    return LabelMap("Functional tumour volume", {"counted": union(counted)}, {"counted": FTV_COLOUR})
