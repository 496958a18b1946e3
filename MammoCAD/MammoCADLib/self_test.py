"""MammoCAD's self-test. It needs no network and no main window."""

from numpy.testing import assert_allclose, assert_array_less, assert_equal

from breastcad import mammo
from breastcad.findings import Request
from breastcad.image import Region
from breastcad.mammo.phantom import demo_studies
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.volumes import add_study
from MammoCADLib.logic import mammo_review

PHANTOM_DIAMETERS_MM = (15, 13)


def check_phantom(scene: Scene) -> None:
    """Click the phantom's spiculated and smooth mass in both views, and then correct an outline."""
    review, studies = mammo_review(scene), demo_studies()
    review.set_volumes([add_study(scene, study, f"MammoPhantom {study.view}") for study, _ in studies])
    clicks = (Request(clicks=request.clicks) for _, request in studies)
    review.adding_job(dict(zip(review.images, clicks, strict=True))).run()

    result, image = review.result(), review.images[0]
    spiculated, smooth = image.findings.values()
    for finding, diameter_mm in zip((spiculated, smooth), PHANTOM_DIAMETERS_MM, strict=True):
        assert_allclose(float(finding.measurements["diameter_mm"]), diameter_mm, rtol=0.35)
        assert_equal(len(result.views_of(finding)), 2)
        assert_equal(finding.score, mammo.analyse(studies[0][0], finding.click).findings[0].score)
    assert_array_less(review.model.threshold, result.fused_score(spiculated) or 0)
    assert_array_less(result.fused_score(smooth) or 1, review.model.threshold)

    half = spiculated.region.mask[..., : spiculated.region.mask.shape[2] // 2]
    image.correct(spiculated.id, Region.from_mask(half, spiculated.region.corner))
    review.result()
    corrected = review.findings[spiculated.id]
    share = float(corrected.measurements["area_mm2"]) / float(spiculated.measurements["area_mm2"])
    assert_allclose(share, half.sum() / spiculated.region.voxel_count, atol=0.03)
    assert_equal(corrected.origin, "outline")
