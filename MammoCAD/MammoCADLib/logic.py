"""A review of an examination's views. It needs a scene, and no Qt."""

from dataclasses import dataclass, replace

from breastcad import mammo
from breastcad.findings import Finding
from breastcad.image import Side, Study
from breastcad.mammo.examination import described, link_unordered
from breastcad.mammo.examination.pairing import may_be_one_breast
from breastcad.model import AnyModel
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import Choices, SavedState
from breastcad_slicer.scene.volumes import study_from_volume, write_header

MODULE_NAME = "MammoCAD"


@dataclass(frozen=True)
class MammoChoices(Choices):
    sigma_mm: float | None = None
    t: float | None = None
    threshold: float | None = None
    """None leaves each of these three as the model has it."""
    least_confidence: float = 0.0
    """Marks below it are not shown. They stay in the result."""
    enlarged: str = ""
    """The side or the view whose images alone are hung."""
    show_evidence: bool = True
    show_attention: bool = False
    show_anatomy: bool = False

    def applied_to(self, model: AnyModel) -> AnyModel:
        model = replace(model, threshold=self.threshold) if self.threshold else model
        if self.sigma_mm is None and self.t is None:
            return model
        settings = replace(model.method.settings, sigma_mm=self.sigma_mm, t=self.t)
        return replace(model, method=replace(model.method, settings=settings))


MammoReview = Review[MammoChoices]


def mammo_review(scene: Scene) -> MammoReview:
    return Review(
        SavedState(scene, MODULE_NAME, MammoChoices),
        replace(mammo.MODALITY, link=link_unordered),
        noun="Lesion",
        outlines_breast=False,
        may_pair=may_be_one_breast,
        describe=described,
    )


def is_enlarged(study: Study, choices: MammoChoices) -> bool:
    return choices.enlarged in (study.side, study.view)


def views_of(review: MammoReview, finding: Finding) -> list[Finding]:
    return [each for each in review.findings.values() if each.lesion_id == finding.lesion_id]


def is_confident(review: MammoReview, finding: Finding) -> bool:
    """Whether its lesion reaches the reader's least confidence in some view."""
    return max(each.confidence for each in views_of(review, finding)) >= review.state.choices.least_confidence


def is_shown(review: MammoReview, finding: Finding) -> bool:
    return review.current in views_of(review, finding) or is_confident(review, finding)


def set_least_confidence(review: MammoReview, confidence: float) -> None:
    review.state.update(least_confidence=confidence)
    if review.current and not is_confident(review, review.current):
        review.select(next((key for key, each in review.findings.items() if is_confident(review, each)), "none"))


def name_view(volume: Node, side: Side | None, view: str | None) -> None:
    write_header(volume, replace(study_from_volume(volume), side=side, view=view))


def remove_view(review: MammoReview, volume: Node) -> list[Node]:
    """Returns the others. The next picture may be anyone's, so it joins no lesion whose side is not known."""
    for image in review.images:
        if image.study.side is None:
            review.edit(
                image, {key: replace(it, paired_by_reader=True) for key, it in image.annotation.findings.items()}
            )
    return [each for each in review.state.volumes if each is not volume]
