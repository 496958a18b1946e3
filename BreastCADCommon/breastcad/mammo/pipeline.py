"""From clicks and outlines on a mammogram to measured findings."""

from dataclasses import replace

import numpy as np

from breastcad.errors import InputError
from breastcad.features import margin, visual
from breastcad.features.declaration import Feature
from breastcad.features.mass import Mass
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Image, Region, Study
from breastcad.mammo.outlining import outline_mass
from breastcad.mammo.settings import MammoSettings
from breastcad.segmentation.patch import Patch

FEATURES = (*margin.FEATURES, *visual.FEATURES)
MEASUREMENTS = (
    Feature("diameter_mm", "Longest diameter", "size", "mm", "The longest chord of the outline."),
    Feature("short_diameter_mm", "Short diameter", "size", "mm", "The width at right angles to the longest chord."),
    next(feature for feature in visual.FEATURES if feature.name == "area_mm2"),
)


def measure(study: Study, request: Request, settings: MammoSettings) -> Analysis:
    image = study.image
    image.require_spacing()
    if not request.clicks and not request.outlines:
        raise InputError("A mammogram needs a click on the mass, or its outline.")
    for click in request.clicks:
        image.require_inside(click)
    findings = [Finding(outline_mass(image, click, settings), "click", click) for click in request.clicks]
    findings += [Finding(outline, "outline") for outline in request.outlines]
    return Analysis(study, tuple(_measured(image, finding, request.detail) for finding in findings), image)


def _measured(image: Image, finding: Finding, detail: bool) -> Finding:
    region = finding.region
    if region.voxel_count * np.prod(image.spacing_mm[:2]) < 3:
        return replace(finding, problem="The outline is too small to measure.")
    index = int(region.mask.sum(axis=(1, 2)).argmax())
    region = Region.from_mask(region.mask[index], (region.corner[0] + index, *region.corner[1:]))
    reach_mm = float(np.max(np.multiply(region.mask.shape[:0:-1], image.spacing_mm[:2]))) + 5
    patch = Patch.cut(image, region.centroid, reach_mm, 0.2)
    if np.ptp(patch.values) <= 1e-5 * np.abs(patch.values).max():
        return replace(finding, problem="The image is blank here.")
    mass = Mass(patch, patch.coverage(region))
    features = margin.margin_features(mass) | visual.visual_features(mass)
    sizes = dict(zip((item.name for item in MEASUREMENTS), (*mass.diameters_mm, mass.area_mm2), strict=True))
    return replace(finding, features=features, measurements=sizes, evidence=(margin.margin_stroke(mass),) * detail)
