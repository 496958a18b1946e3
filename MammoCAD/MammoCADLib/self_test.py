"""MammoCAD's self-test. It needs no network and no main window."""

from numpy.testing import assert_allclose, assert_array_less, assert_equal

from breastcad import mammo
from breastcad.image import Region
from breastcad.mammo.phantom import demo_studies
from breastcad.model_file import load_model
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.volumes import add_study
from MammoCADLib.logic import MammoLogic

PHANTOM_DIAMETERS_MM = (15, 13)


def check_phantom(scene: Scene) -> None:
    """Click the phantom's spiculated and smooth mass in both views, and then correct an outline."""
    logic, model = MammoLogic(scene), load_model(mammo.MODALITY)
    studies = demo_studies()
    slots = [logic.set_image("CC", add_study(scene, study, f"MammoPhantom {study.view}")) for study, _ in studies]
    for mass in (0, 1):
        for slot, (_, request) in zip(slots, studies, strict=True):
            logic.click(slot, request.clicks[mass], model)

    result = logic.result(model)
    spiculated, smooth = logic.views["CC"].findings(model).values()
    for finding, diameter_mm in zip((spiculated, smooth), PHANTOM_DIAMETERS_MM, strict=True):
        assert_allclose(float(finding.measurements["diameter_mm"]), diameter_mm, rtol=0.35)
        assert_equal(len(result.views_of(finding)), 2)
        direct = mammo.analyse(studies[0][0], finding.click).findings[0]
        assert_equal(finding.score, direct.score)
    assert_array_less(model.threshold, result.fused_score(spiculated) or 0)
    assert_array_less(result.fused_score(smooth) or 1, model.threshold)

    view = logic.views["CC"]
    segment_id = next(iter(view.lesions))
    half = spiculated.region.mask[..., : spiculated.region.mask.shape[2] // 2]
    view.outlines.write(segment_id, Region.from_mask(half, spiculated.region.corner))
    corrected = view.findings(model)[segment_id]
    share = float(corrected.measurements["area_mm2"]) / float(spiculated.measurements["area_mm2"])
    assert_allclose(share, half.sum() / spiculated.region.voxel_count, atol=0.03)
    assert_equal(corrected.origin, "outline")
