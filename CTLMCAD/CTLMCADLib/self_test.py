"""CTLMCAD's self-test. It needs no network and no main window."""

from numpy.testing import assert_allclose, assert_equal

from breastcad import ctlm
from breastcad.ctlm.phantom import DEMO, simulate
from breastcad_slicer.scene import Scene, jobs
from breastcad_slicer.scene.volumes import add_study
from CTLMCADLib.logic import ctlm_review, merge


def check_phantom(scene: Scene) -> None:
    """Find a phantom's one lesion among its vessels, merge a vessel into it, and analyse again."""
    phantom, review = simulate(3, ["polypoid"], DEMO), ctlm_review(scene)
    (lesion,) = phantom.lesions
    review.set_volumes([add_study(scene, phantom.study, "CTLMPhantom")])
    jobs.analysing(review).run()

    findings = review.findings
    first, *_, last = findings
    assert_equal([key for key, each in findings.items() if each.score and each.score.suspicious], [first])
    assert_equal(findings[first].region.contains(lesion.position), True)
    true_mm3 = lesion.region.voxel_count * phantom.study.image.voxel_volume_mm3
    assert_allclose(float(findings[first].measurements["volume_mm3"]), true_mm3, rtol=0.5)
    direct = ctlm.analyse(phantom.study).findings
    assert_equal([each.score for each in findings.values()], [each.score for each in direct])

    merge(review, first, last)
    jobs.analysing(review).run()
    merged = review.findings
    assert_equal(len(merged), len(findings) - 1)
    assert_equal(merged[first].region.voxel_count, sum(findings[key].region.voxel_count for key in (first, last)))
    assert_equal(merged[first].origin, "outline")
