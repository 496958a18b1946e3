"""A CTLM study in the scene: which way it faces, its objects, and a reader's marks on them. It needs no Qt."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from breastcad import ctlm
from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.image import Point, Region, Side
from breastcad.model import AnyModel
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.regrid import update_study
from breastcad_slicer.scene.searched import SearchChoices, SearchedVolume
from breastcad_slicer.scene.state import decode, encode
from CTLMCADLib.pieces import pieces_of, union_of

MODULE_NAME = "CTLMCAD"
FACING_ATTRIBUTE = f"{MODULE_NAME}.Facing"
MARK_TAG = f"{MODULE_NAME}.Mark"

Mark = Literal["normal", "abnormal", ""]


@dataclass(frozen=True)
class CtlmChoices(SearchChoices):
    threshold: float | None = None
    dissociation_mm: float | None = None
    """None leaves each of these two as the model has it."""
    front_to_back: bool = False
    isolated: bool = False
    clock_face: bool = True
    fitted_to: tuple[float, ...] = ()
    """What the views were last fitted to, so that a reopened scene keeps the views that it was saved with."""

    def upgraded(self, format_version: int) -> Self:
        """In format 1, the default model was the one now named `shape`. The scene's scores and threshold are its."""
        return replace(self, model="shape") if format_version == 1 and self.model in ("", "default") else self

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


class CtlmVolume(SearchedVolume):
    def __init__(self, volume: Node) -> None:
        super().__init__(volume, ctlm.MODALITY, MODULE_NAME)
        image = self.study.image
        if self.facing is None and not image.oriented and min(image.size) > 1:
            self.set_facing(Facing(self.study.side))

    @property
    def facing(self) -> Facing | None:
        """None if the file's own orientation stands."""
        saved = self.volume.GetAttribute(FACING_ATTRIBUTE)
        return decode(saved, Facing) if saved else None

    def set_facing(self, facing: Facing) -> None:
        """The slices are shown as coronal at once, but count as oriented only when every question is answered."""
        study = self.study
        image = study.image.with_axes(ctlm.coronal_axes(facing.first_slice or "chest-wall", bool(facing.mirrored)))
        update_study(self.volume, replace(study, phases=(replace(image, oriented=facing.is_known),), side=facing.side))
        self.volume.SetAttribute(FACING_ATTRIBUTE, encode(facing))

    def set_side(self, side: Side | None) -> None:
        if self.facing is None:
            update_study(self.volume, replace(self.study, side=side))
        else:
            self.set_facing(replace(self.facing, side=side))

    def findings(self, model: AnyModel) -> dict[str, Finding]:
        """Moving the threshold measures nothing again."""
        return {key: _judged(finding, model.threshold) for key, finding in super().findings(model).items()}

    def key_for_stroke(self, pixel: Point, chosen: str) -> str:
        """Vessels lie everywhere, so where a stroke starts says nothing of which object is meant."""
        return chosen

    def mark(self, key: str) -> Mark:
        marks: dict[str, Mark] = {"normal": "normal", "abnormal": "abnormal"}
        return marks.get(self.outlines.tag(key, MARK_TAG), "")

    def set_mark(self, key: str, mark: Mark) -> None:
        self.before_change()
        self.outlines.segment(key).SetTag(MARK_TAG, mark)

    def is_pinned(self, key: str) -> bool:
        return bool(self.mark(key))

    @property
    def abnormal(self) -> list[Region]:
        return [self.outlines.region(key) for key in self.keys if self.mark(key) == "abnormal"]

    def split(self, key: str) -> list[str]:
        """Make an object of each separate piece. The largest keeps the name and the mark; returns the others."""
        largest, *others = pieces_of(self.outlines.region(key), self.study.image)
        if not others:
            raise InputError("This object is in one piece; cut through it with Scissors or Erase, and then split it.")
        self.before_change()
        self.outlines.write(key, largest)
        return [self.add_outline(piece) for piece in others]

    def merge(self, key: str, other: str) -> None:
        """`other` becomes part of `key`, which is abnormal if either was, and normal only if both were."""
        marks = {self.mark(key), self.mark(other)}
        self.before_change()
        merged = union_of(self.outlines.region(key), self.outlines.region(other))
        self.outlines.node.RemoveSegment(other)
        self.outlines.write(key, merged)
        mark = "abnormal" if "abnormal" in marks else "normal" if marks == {"normal"} else ""
        self.outlines.segment(key).SetTag(MARK_TAG, mark)


def _judged(finding: Finding, threshold: float) -> Finding:
    score = finding.score
    if score is None or score.suspicious == (score.value >= threshold):
        return finding
    return replace(finding, score=replace(score, suspicious=not score.suspicious))
