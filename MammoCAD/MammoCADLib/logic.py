"""A review of an examination's views. It needs a scene, and no Qt."""

from dataclasses import dataclass, replace

from breastcad import mammo
from breastcad.mammo.examination import described, link_unordered
from breastcad.mammo.examination.pairing import may_be_one_breast
from breastcad.model import AnyModel
from breastcad_slicer.scene import Scene
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import Choices, SavedState

MODULE_NAME = "MammoCAD"


@dataclass(frozen=True)
class MammoChoices(Choices):
    sigma_mm: float | None = None
    t: float | None = None
    show_evidence: bool = True

    def applied_to(self, model: AnyModel) -> AnyModel:
        if self.sigma_mm is None and self.t is None:
            return model
        settings = replace(model.method.settings, sigma_mm=self.sigma_mm, t=self.t)
        return replace(model, method=replace(model.method, settings=settings))


def mammo_review(scene: Scene) -> Review[MammoChoices]:
    return Review(
        SavedState(scene, MODULE_NAME, MammoChoices),
        replace(mammo.MODALITY, link=link_unordered),
        noun="Lesion",
        outlines_breast=False,
        may_pair=may_be_one_breast,
        describe=described,
    )
