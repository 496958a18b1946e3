"""MammoCAD's self-test. It needs no network and no main window."""

from numpy.testing import assert_allclose, assert_equal

from breastcad.image import Region
from breastcad.mammo.phantom import demo_examination
from breastcad_slicer.scene import Scene, jobs
from breastcad_slicer.scene.volumes import add_study
from MammoCADLib.logic import mammo_review

PHANTOM_DIAMETERS_MM = (15, 13)


def check_phantom(scene: Scene) -> None:
    """Search the four views, see the spiculated and the smooth mass paired, and then correct an outline."""
    review, views = mammo_review(scene), demo_examination()
    review.set_volumes([add_study(scene, view.study, "MammoPhantom") for view in views])
    jobs.analysing(review).run()

    result, image = jobs.result(review), review.images[0]
    spiculated, smooth = (review.findings[image.key_at(click) or ""] for click in views[0].clicks)
    for finding, diameter_mm in zip((spiculated, smooth), PHANTOM_DIAMETERS_MM, strict=True):
        assert_allclose(float(finding.measurements["diameter_mm"]), diameter_mm, rtol=0.5)
        assert_equal(len(result.views_of(finding)), 2)
    assert_equal(spiculated.measurements["quadrant"], "upper outer")
    suspicious = [each.lesion for each in review.findings.values() if each.score and each.score.suspicious]
    assert_equal(suspicious, [spiculated.lesion] * 2)

    half = spiculated.region.mask[..., : spiculated.region.mask.shape[2] // 2]
    image.correct(spiculated.id, Region.from_mask(half, spiculated.region.corner))
    jobs.result(review)
    corrected = review.findings[spiculated.id]
    share = float(corrected.measurements["area_mm2"]) / float(spiculated.measurements["area_mm2"])
    assert_allclose(share, half.sum() / spiculated.region.voxel_count, atol=0.03)
    assert_equal(corrected.origin, "outline")
