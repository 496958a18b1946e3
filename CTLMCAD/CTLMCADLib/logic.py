"""A CTLM study in the scene: which way it faces, its objects, and a reader's marks on them. It needs no Qt."""

from dataclasses import dataclass, replace
from typing import Literal

from breastcad import ctlm
from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.image import Side
from breastcad.model import AnyModel
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.annotation import Outline, new_id
from breastcad_slicer.scene.measurer import Inputs, plain_inputs
from breastcad_slicer.scene.regrid import update_study
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.state import Choices, SavedState, decode, encode
from breastcad_slicer.scene.volumes import study_from_volume
from CTLMCADLib.pieces import pieces_of, union_of

MODULE_NAME = "CTLMCAD"
FACING_ATTRIBUTE = f"{MODULE_NAME}.Facing"


@dataclass(frozen=True)
class CtlmChoices(Choices):
    threshold: float | None = None
    dissociation_mm: float | None = None
    """None leaves each of these two as the model has it."""
    front_to_back: bool = False
    isolated: bool = False
    clock_face: bool = True
    fitted_to: tuple[float, ...] = ()
    """What the views were last fitted to, so that a reopened scene keeps the views that it was saved with."""

    def applied_to(self, model: AnyModel) -> AnyModel:
        settings = model.method.settings
        settings = replace(settings, dissociation_mm=self.dissociation_mm or settings.dissociation_mm)
        return replace(
            model, threshold=self.threshold or model.threshold, method=replace(model.method, settings=settings)
        )


@dataclass(frozen=True)
class Facing:
    """What the user has said of pictures that carry no orientation. None has yet to be answered."""

    side: Side | None = None
    first_slice: Literal["chest-wall", "nipple"] | None = None
    mirrored: bool | None = None

    @property
    def is_known(self) -> bool:
        return None not in (self.side, self.first_slice, self.mirrored)


def ctlm_review(scene: Scene) -> Review[CtlmChoices]:
    return Review(SavedState(scene, MODULE_NAME, CtlmChoices), ctlm.MODALITY, inputs_of=_inputs)


def _inputs(volume: Node) -> Inputs:
    """Pictures are taken for coronal slices from the start."""
    study = study_from_volume(volume)
    if facing_of(volume) is None and not study.image.oriented and min(study.image.size) > 1:
        set_facing(volume, Facing(study.side))
    return plain_inputs(volume)


def facing_of(volume: Node) -> Facing | None:
    """None if the file's own orientation stands."""
    saved = volume.GetAttribute(FACING_ATTRIBUTE)
    return decode(saved, Facing) if saved else None


def set_facing(volume: Node, facing: Facing) -> None:
    """The slices are shown as coronal at once, but count as oriented only when every question is answered."""
    study = study_from_volume(volume)
    image = study.image.with_axes(ctlm.coronal_axes(facing.first_slice or "chest-wall", bool(facing.mirrored)))
    update_study(volume, replace(study, phases=(replace(image, oriented=facing.is_known),), side=facing.side))
    volume.SetAttribute(FACING_ATTRIBUTE, encode(facing))


def mark_of(finding: Finding) -> str:
    """The reader's "normal" or "abnormal", or else empty."""
    return finding.terms.get("mark", "")


def stands_out(finding: Finding) -> bool:
    return bool(finding.score and finding.score.suspicious) or mark_of(finding) == "abnormal"


def split(review: Review[CtlmChoices], key: str) -> None:
    """Make an object of each separate piece. The largest keeps the name and the mark."""
    review.refresh()
    image, outline = review.image_of(key), review.outline(key)
    largest, *others = pieces_of(outline.region, image.study.image)
    if not others:
        raise InputError("This object is in one piece; cut through it with Scissors or Erase, and then split it.")
    review.edit(image, {key: replace(outline, region=largest), **{new_id(): Outline(piece) for piece in others}})
    review.select(key)


def merge(review: Review[CtlmChoices], key: str, other: str) -> None:
    """`other` becomes part of `key`, which is abnormal if either was, and normal only if both were."""
    marks = {mark_of(review.findings[each]) for each in (key, other)}
    mark = "abnormal" if "abnormal" in marks else "normal" if marks == {"normal"} else ""
    region = union_of(review.outline(key).region, review.outline(other).region)
    merged = replace(review.outline(key), region=region, remarks={"mark": mark} if mark else {})
    review.edit(review.image_of(key), {key: merged, other: None})
    review.select(key)
