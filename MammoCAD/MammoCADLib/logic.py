"""A study of one or two views, and which of their findings are one lesion. It needs a scene, and no Qt."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from breastcad import mammo
from breastcad.errors import InputError
from breastcad.findings import Finding, Request
from breastcad.image import Point
from breastcad.model import AnyModel
from breastcad.scoring import Fusion, Result
from breastcad_slicer.scene import Node, Scene, segments
from breastcad_slicer.scene.loaded import study_volume_of
from breastcad_slicer.scene.state import Choices, SavedState
from breastcad_slicer.scene.volumes import read_header, study_from_volume
from MammoCADLib.mammogram import Mammogram

MODULE_NAME = "MammoCAD"
SLOTS = ("CC", "MLO")

Key = tuple[str, str]
"""A finding's slot and segment ID."""


@dataclass(frozen=True)
class MammoChoices(Choices):
    sigma_mm: float | None = None
    t: float | None = None
    fusion: Fusion = "mean"
    show_evidence: bool = True
    selected: Key | None = None


class MammoLogic:
    def __init__(self, scene: Scene) -> None:
        self.state = SavedState(scene, MODULE_NAME, MammoChoices)
        self._views: dict[str, Mammogram] = {}

    @property
    def views(self) -> dict[str, Mammogram]:
        """The chosen images by slot."""
        chosen = {slot: volume for slot in SLOTS if (volume := self.state.node(slot))}
        kept = {
            slot: view
            for slot, view in self._views.items()
            if view.volume is chosen.get(slot) and view.outlines.is_in_scene
        }
        self._views = {slot: kept.get(slot) or Mammogram(volume, slot) for slot, volume in chosen.items()}
        return self._views

    @property
    def selected(self) -> Key | None:
        """The chosen finding, or else the last one."""
        found = [(slot, key) for slot, view in self.views.items() for key in view.lesions]
        chosen = self.state.choices.selected
        return chosen if chosen in found else found[-1] if found else None

    def hide_outlines(self) -> None:
        for view in self._views.values():
            view.outlines.set_visible(False)

    def release(self) -> None:
        self._views = {}

    def set_image(self, slot: str, volume: Node) -> str:
        """Returns the slot that it went to: an image whose header names the other view goes there, if that is free."""
        if volume is not None:
            study = study_from_volume(volume)
            if len(study.phases) > 1:
                raise InputError(f'"{volume.GetName()}" has {len(study.phases)} phases; choose a single mammogram.')
            if study.view in SLOTS and self.state.node(study.view) in (None, volume):
                slot = study.view
            for other in SLOTS:
                if self.state.node(other) is volume:
                    self.state.set_node(other, None)
        self.state.set_node(slot, volume)
        # It may be another patient's, so the next click must not join the lesion that was chosen before.
        self.state.update(selected=None)
        return slot

    def outlining_model(self, model: AnyModel) -> AnyModel:
        """The model with the user's sigma and t."""
        choices = self.state.choices
        if choices.sigma_mm is None and choices.t is None:
            return model
        settings = replace(model.method.settings, sigma_mm=choices.sigma_mm, t=choices.t)
        return replace(model, method=replace(model.method, settings=settings))

    def click(self, slot: str, pixel: Point, model: AnyModel) -> None:
        segment_id = self.views[slot].add_click(pixel, self.lesion_for(slot), self.outlining_model(model))
        self.state.update(selected=(slot, segment_id))

    def add_request(self, slot: str, request: Request, model: AnyModel) -> None:
        """A case's own clicks and outlines. The first of each view are one lesion, the second another, and so on."""
        view = self.views[slot]
        names = (f"Lesion {number}" for number in itertools.count(1))
        for click in request.clicks:
            view.add_click(click, next(names), self.outlining_model(model))
        for outline in request.outlines:
            view.add_outline(outline, next(names))

    def redo_automatic_outlines(self, model: AnyModel) -> None:
        """A model brings its own outliner. Outlines that the user has corrected stay as they are."""
        for view in self.views.values():
            for segment_id in filter(view.outlines.is_automatic, view.clicks):
                view.redo_outline(segment_id, self.outlining_model(model))

    def redo_outline(self, model: AnyModel) -> None:
        """Of the chosen finding."""
        if selected := self.selected:
            self.views[selected[0]].redo_outline(selected[1], self.outlining_model(model))

    def remove(self) -> None:
        if selected := self.selected:
            self.views[selected[0]].remove(selected[1])

    def pair(self, lesion: str | None) -> None:
        """Say which of the other view's lesions the chosen finding shows, or with None that it shows none of them."""
        if selected := self.selected:
            view, segment_id = self.views[selected[0]], selected[1]
            for other, name in view.lesions.items():
                if name == lesion and other != segment_id:
                    view.rename(other, self.new_lesion())
            view.rename(segment_id, lesion or self.new_lesion())

    def score_segment(self, segmentation: Node, segment_id: str) -> None:
        """Copy one of the user's segments onto the image that it was drawn on, or else onto the chosen one."""
        if not self.views:
            raise InputError("Choose the image first, and then its segment.")
        source = segments.drawn_on(segmentation)
        own = [slot for slot, view in self.views.items() if source and study_volume_of(source) is view.volume]
        slot = own[0] if own else self.selected[0] if self.selected else next(iter(self.views))
        view = self.views[slot]
        region = view.outlines.read_other(segmentation, segment_id)
        self.state.update(selected=(slot, view.add_outline(region, self.lesion_for(slot))))

    def _lesions_open_to(self, slot: str) -> list[str]:
        """The other view's lesions that have no finding in this one yet."""
        if not self.shows_one_breast:
            return []
        own = set(self.views[slot].lesions.values())
        others = (name for other, view in self.views.items() if other != slot for name in view.lesions.values())
        return [name for name in others if name not in own]

    def new_lesion(self) -> str:
        taken = {name for view in self.views.values() for name in view.lesions.values()}
        return next(name for number in itertools.count(1) if (name := f"Lesion {number}") not in taken)

    @property
    def shows_one_breast(self) -> bool:
        sides = {read_header(view.volume).side for view in self.views.values()}
        return len(sides - {None}) < 2

    def findings(self, model: AnyModel) -> dict[Key, Finding]:
        """Lesions of two breasts get their side in their names, so that they are never fused."""
        return {
            (slot, key): each
            if self.shows_one_breast
            else replace(each, lesion=f"{each.lesion} {view.study.side}", lesion_id="")
            for slot, view in self.views.items()
            for key, each in view.findings(model).items()
        }

    def result_of(self, findings: Mapping[Key, Finding], model: AnyModel) -> Result:
        analyses = (
            view.analysis([finding for key, finding in findings.items() if key[0] == slot])
            for slot, view in self.views.items()
            if view.lesions
        )
        return Result(mammo.MODALITY, self.outlining_model(model), tuple(analyses), self.state.choices.fusion)

    def result(self, model: AnyModel) -> Result:
        """To export, which needs a finding and every spacing."""
        result = self.result_of(self.findings(model), model)
        if not result.analyses:
            raise InputError("There is no finding yet; click a mass first.")
        for analysis in result.analyses:
            analysis.study.image.require_spacing()
        return result

    def lesion_for(self, slot: str) -> str:
        """The chosen lesion if this view lacks it, so that a click in one view and then in the other pairs them."""
        chosen = self.state.choices.selected
        name = self.views[chosen[0]].lesions[chosen[1]] if chosen and chosen == self.selected else None
        return name if name is not None and name in self._lesions_open_to(slot) else self.new_lesion()
