"""A review of one to n images: a volume, the views of an examination, or a patient's visits. It needs no Qt.

The scene is the truth, and `refresh` catches up with it. The changes here cost nothing, and are made at once. Whatever
runs a stage is one of the `jobs`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic

from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding
from breastcad.image import Study
from breastcad.model import AnyModel
from breastcad.model_file import load_model
from breastcad.pipeline.modality import AnyModality
from breastcad.scoring import Reading, Result, ranked
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.annotation import Annotation, Outline, named, regrouped
from breastcad_slicer.scene.draft import Edit
from breastcad_slicer.scene.history import History
from breastcad_slicer.scene.measurer import Inputs, plain_inputs
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.state import C, SavedState, decode, encode
from breastcad_slicer.scene.upgrades import upgrade

READING_ATTRIBUTE = "BreastCAD.Reading"


class Review(Generic[C]):
    def __init__(
        self,
        state: SavedState[C],
        modality: AnyModality,
        *,
        inputs_of: Callable[[Node], Inputs] = plain_inputs,
        noun: str = "Finding",
        outlines_breast: bool = True,
        may_pair: Callable[[Study, Study], bool] = lambda one, other: True,
        describe: Callable[[Sequence[Analysis]], Sequence[Analysis]] = tuple,
    ) -> None:
        """Lesions are named by `noun` and a number. With `outlines_breast`, the breast is a segment to correct.

        `may_pair` says whether two images can show one lesion. `describe` adds what follows from which findings are
        one lesion, and must be quick.
        """
        self.state, self.modality, self.outlines_breast = state, modality, outlines_breast
        self._inputs_of, self._noun, self._may_pair, self._describe = inputs_of, noun, may_pair, describe
        self._loaded: dict[str, AnyModel] = {}
        self.images: list[ReviewedImage] = []
        self.history: History[ReviewedImage, Annotation] = History()
        self.findings: dict[str, Finding] = {}
        """By key, the most suspicious lesion first and its views together. Show these, and nothing else."""
        self.unaided = False
        """While it is set there are no `findings`, so nothing of ours is on screen."""

    @property
    def own_model(self) -> AnyModel:
        """If its file is gone this raises: no other model ever stands in."""
        name = self.state.choices.model
        if name not in self._loaded:
            self._loaded = {name: load_model(self.modality, name or None)}
        return self._loaded[name]

    @property
    def model(self) -> AnyModel:
        return self.state.choices.applied_to(self.own_model)

    @property
    def selected(self) -> str | None:
        """None once the chosen finding has gone, so that a second press of Dismiss takes no other."""
        key = self.state.choices.selected if self.findings else ""
        return key if key in self.findings else None if key else next(iter(self.findings), None)

    @property
    def current(self) -> Finding | None:
        return self.findings.get(self.selected or "")

    @property
    def chosen_image(self) -> ReviewedImage | None:
        """That of the chosen finding, or else the first."""
        return self.image_of(key) if (key := self.selected) else next(iter(self.images), None)

    @property
    def is_measured(self) -> bool:
        """Whether `findings` belong to the outlines as they are now."""
        return all(image.is_measured(self.model) for image in self.images)

    @property
    def reading(self) -> Reading:
        """It is kept on the volumes, so that the next case does not inherit it."""
        saved = next(filter(None, (volume.GetAttribute(READING_ATTRIBUTE) for volume in self.state.volumes)), None)
        return decode(saved, Reading) if saved else Reading()

    @reading.setter
    def reading(self, reading: Reading) -> None:
        for volume in self.state.volumes:
            volume.SetAttribute(READING_ATTRIBUTE, encode(reading))

    def image_of(self, key: str) -> ReviewedImage:
        return next(image for image in self.images if key in image.annotation.outlines)

    def outline(self, key: str) -> Outline:
        return self.image_of(key).annotation.outlines[key]

    def result(self) -> Result:
        """Of every image that has been searched or marked. All must be measured, as `jobs.result` sees to."""
        for image in self.images:
            if image.measured and image.measured.problem:
                raise InputError(image.measured.problem)
        if not any(image.is_searched or image.annotation.findings for image in self.images):
            raise InputError("There is no result yet; press Analyse first.")
        analyses, model, own = self._analyses(), self.model, self.own_model.threshold
        if model.threshold != own:
            note = f"The user set the threshold to {model.threshold:.2f}; the model's own is {own:.2f}."
            analyses = [replace(each, notes=(*each.notes, note)) for each in analyses]
        return Result(self.modality, model, tuple(analyses), self.state.choices.fusion, self.reading)

    def completed(self, edits: Mapping[ReviewedImage, Edit]) -> Mapping[ReviewedImage, Edit]:
        """A job's edits, with whatever they entail in the other images."""
        return edits

    def refresh(self) -> None:
        """Whatever has changed in the segments since the last call, as by a stroke, becomes one step to undo."""
        self.findings = {}
        upgrade(self.state, self.modality.method_names)
        kept = {image.volume: image for image in self.images if image.is_in_scene}
        self.images = []
        for volume in self.state.volumes:
            self.images.append(kept.get(volume) or ReviewedImage(volume, self.state.module_name, self._inputs_of))
        self.history.keep_only(self.images)
        self._change({image: image.read() for image in self.images})

    def release(self) -> None:
        """Let go of every node, as when the scene closes."""
        self.images, self.findings = [], {}
        self.history.keep_only(())

    def set_volumes(self, volumes: Sequence[Node]) -> None:
        """Call it after a header has changed too: it parts the views of a lesion that can no longer be one."""
        self.state.set_volumes(volumes)
        self.state.update(selected="")
        self.refresh()
        self._write(self._settled({}))

    def choose_model(self, name: str) -> None:
        """A shipped model's name or a file's path. A file is read afresh, and a refused one changes nothing."""
        self._loaded = {name: load_model(self.modality, name)}
        self.state.update(model=name)

    def select(self, key: str) -> None:
        self.state.update(selected=key)

    def edit(self, image: ReviewedImage, changes: Mapping[str, Outline | None]) -> None:
        """Change, add or with None remove outlines, as one step."""
        self.refresh()
        self.commit({image: image.annotation.changed(changes)})

    def dismiss(self, key: str) -> None:
        self.select(key)
        self.commit(self._amended([key], dismissed=True))

    def restore(self, *keys: str) -> None:
        self.commit(self._amended(keys, dismissed=False))

    def remark(self, key: str, **remarks: str) -> None:
        """An empty remark is taken off."""
        said = {name: text for name, text in {**self.outline(key).remarks, **remarks}.items() if text}
        self.commit(self._amended([key], remarks=said))

    def partners(self, key: str) -> list[str]:
        """The findings of other images that may show the same lesion."""
        own = self.image_of(key)
        return [other for image in self.images if self._may_share(image, own) for other in image.annotation.findings]

    def pair(self, key: str, other: str | None) -> None:
        """Say that a finding shows the same lesion as another, or with None that no other shows its lesion."""
        lesion_id = other and self.outline(other).lesion_id
        lesion = [each for each, finding in self.findings.items() if finding.lesion_id == lesion_id]
        joined = [*(each for each in lesion if each in self.partners(key)), key]
        displaced = [[each] for each in lesion if each not in joined]
        self.commit(self._amended(joined, paired_by_reader=True), [joined, *displaced])

    def undo(self) -> None:
        self._step(back=True)

    def redo(self) -> None:
        self._step(back=False)

    def commit(
        self,
        changed: Mapping[ReviewedImage, Annotation],
        lesions: Sequence[Sequence[str]] = (),
        order: Sequence[str] = (),
    ) -> None:
        """As one step. Each of `lesions` is the keys of one. New lesions are numbered in `order`."""
        self._change(self._settled(changed, lesions, order))

    def _analyses(self) -> Sequence[Analysis]:
        return self._describe([image.analysis for image in self.images if not image.annotation.is_blank])

    def _amended(self, keys: Sequence[str], **fields: Any) -> dict[ReviewedImage, Annotation]:
        self.refresh()
        return {image: image.annotation.amended(keys, **fields) for image in self.images}

    def _may_share(self, one: ReviewedImage, other: ReviewedImage) -> bool:
        return one is not other and self._may_pair(one.study, other.study)

    def _settled(
        self,
        changed: Mapping[ReviewedImage, Annotation],
        lesions: Sequence[Sequence[str]] = (),
        order: Sequence[str] = (),
    ) -> dict[ReviewedImage, Annotation]:
        """Every lesion gets a name, and keeps only findings that can show one lesion. A restored one gives way."""
        annotations = {image: changed.get(image, image.annotation) for image in self.images}
        owners = {key: image for image, annotation in annotations.items() for key in annotation.outlines}
        outlines = regrouped({key: annotations[image].outlines[key] for key, image in owners.items()}, lesions)
        kept: list[str] = []
        marked = (key for annotation in annotations.values() for key in annotation.findings)
        for key in sorted(marked, key=lambda key: key not in owners[key].annotation.findings):
            members = (other for other in kept if outlines[other].lesion_id == outlines[key].lesion_id)
            if not all(self._may_share(owners[key], owners[other]) for other in members):
                outlines = regrouped(outlines, [[key]])
            kept.append(key)
        outlines = named(outlines, order, self._noun)
        return {image: it.changed({key: outlines[key] for key in it.outlines}) for image, it in annotations.items()}

    def _change(self, annotations: Mapping[ReviewedImage, Annotation]) -> None:
        changed = {image: each for image, each in annotations.items() if each != image.annotation}
        self.history.record({image: image.annotation for image in changed})
        self._write(changed)

    def _step(self, *, back: bool) -> None:
        """A finding that it changes is chosen, so that the reader sees what has happened."""
        self.refresh()
        step = self.history.step({image: image.annotation for image in self.images}, back=back)
        changed = [key for image, annotation in step.items() for key in annotation.changes_since(image.annotation)]
        self._write(self._settled(step))
        if self.selected not in changed and (shown := [key for key in self.findings if key in changed]):
            self.select(shown[0])

    def _write(self, annotations: Mapping[ReviewedImage, Annotation]) -> None:
        for image, annotation in annotations.items():
            if annotation != image.annotation:
                image.write(annotation)
        _ = self.model, [image.inputs for image in self.images]  # Whatever these refuse leaves no findings.
        findings = [each for analysis in self._analyses() for each in analysis.findings if not self.unaided]
        lesions = list(dict.fromkeys(each.lesion_id for each in ranked(findings)))
        self.findings = {each.id: each for each in sorted(findings, key=lambda each: lesions.index(each.lesion_id))}


AnyReview = Review[Any]
