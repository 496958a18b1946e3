"""BreastMRICAD's self-test. It needs no network and no main window."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_less, assert_equal

from breastcad import mri
from breastcad.image import Region
from breastcad.mri.phantom import MASSES, make_phantom
from breastcad_slicer.scene import Scene, jobs
from breastcad_slicer.scene.volumes import add_study
from BreastMRICADLib.visits import MriReview

PLACES = (("L", "upper outer", "washout"), ("R", "lower outer", "persistent"))
"""The side, quadrant and curve of each of the phantom's masses."""


def check_phantom(scene: Scene) -> None:
    """Find the phantom's two masses, and then correct an outline and analyse again."""
    phantom, review = make_phantom(), MriReview(scene)
    review.set_volumes([add_study(scene, phantom.study, "BreastMRIPhantom")])
    jobs.analysing(review).run()

    (image,), findings = review.images, review.findings
    assert_equal(
        [each.score for each in findings.values()], [each.score for each in mri.analyse(phantom.study).findings]
    )
    assert_equal(len(findings), len(MASSES))
    for mass, lesion, place in zip(MASSES, phantom.lesions, PLACES, strict=True):
        finding = findings[image.key_at(lesion.centroid) or ""]
        assert_array_less(0.85, 2 * finding.region.overlap(lesion) / (finding.region.voxel_count + lesion.voxel_count))
        assert_equal(tuple(finding.measurements[name] for name in ("side", "quadrant", "predominant_curve")), place)
        assert_allclose(finding.curve, (0, mass.early_percent, mass.late_percent), rtol=0.12)

    key, finding = next(iter(findings.items()))
    half = Region.from_mask(finding.region.mask[..., : finding.region.mask.shape[2] // 2], finding.region.corner)
    image.correct(key, half)
    jobs.analysing(review).run()
    volume_mm3 = half.voxel_count * np.prod(phantom.study.image.spacing_mm)
    assert_allclose(float(review.findings[key].measurements["volume_mm3"]), volume_mm3)
