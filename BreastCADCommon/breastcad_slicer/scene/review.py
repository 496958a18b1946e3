"""A review of one to n images: a volume, the views of an examination, or a patient's visits. It needs no Qt.

The scene is the truth, and `refresh` catches up with it. Changes that cost nothing are made at once. All that runs a
stage is a `Job`, which works on a `Draft` of each image and may do so on a thread.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic

from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Point, Study
from breastcad.model import AnyModel
from breastcad.model_file import load_model
from breastcad.pipeline.modality import AnyModality
from breastcad.scoring import Reading, Result, ranked
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.annotation import Annotation, Outline, breast_outline, named, new_id, regrouped
from breastcad_slicer.scene.draft import Draft, Edit, Worked, work_on
from breastcad_slicer.scene.history import History
from breastcad_slicer.scene.job import AnyJob, Job
from breastcad_slicer.scene.loaded import study_volume_of
from breastcad_slicer.scene.measurer import Inputs, Measurer, plain_inputs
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
        self.state, self.modality = state, modality
        self._inputs_of, self._noun, self._outlines_breast = inputs_of, noun, outlines_breast
        self._may_pair, self._describe = may_pair, describe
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
        """Of every image that has been searched or marked. It measures first, if that is still to do."""
        self.refresh()
        if job := self.measuring_job():
            job.run()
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

    # Keeping in step with the scene.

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

    # Changes that cost nothing.

    def set_volumes(self, volumes: Sequence[Node]) -> None:
        """Call it after a header has changed too: it parts the views of a lesion that can no longer be one."""
        self.state.set_volumes(volumes)
        self.state.update(selected="")
        self.refresh()
        first: dict[str, str] = {}
        marked = (item for image in self.images for item in image.annotation.findings.items())
        keys = [(key, first.setdefault(each.lesion_id, key)) for key, each in marked]
        parted = [[key] for key, other in keys if key != other and other not in self.partners(key)]
        self._commit({}, parted)
        if parted:
            self.history.keep_only(())

    def choose_model(self, name: str) -> None:
        """A shipped model's name or a file's path. A file is read afresh, and a refused one changes nothing."""
        self._loaded = {name: load_model(self.modality, name)}
        self.state.update(model=name)

    def select(self, key: str) -> None:
        self.state.update(selected=key)

    def edit(self, image: ReviewedImage, changes: Mapping[str, Outline | None]) -> None:
        """Change, add or with None remove outlines, as one step."""
        self.refresh()
        self._commit({image: image.annotation.changed(changes)})

    def dismiss(self, key: str) -> None:
        self.select(key)
        self._commit(self._amended([key], dismissed=True))

    def restore(self, *keys: str) -> None:
        self._commit(self._amended(keys, dismissed=False))

    def remark(self, key: str, **remarks: str) -> None:
        """An empty remark is taken off."""
        said = {name: text for name, text in {**self.outline(key).remarks, **remarks}.items() if text}
        self._commit(self._amended([key], remarks=said))

    def partners(self, key: str) -> list[str]:
        """The findings of other images that may show the same lesion."""
        own = self.image_of(key)
        images = (each for each in self.images if each is not own and self._may_pair(each.study, own.study))
        return [other for image in images for other in image.annotation.findings]

    def pair(self, key: str, other: str | None) -> None:
        """Say that a finding shows the same lesion as another, or with None that no other shows its lesion."""
        own = self.image_of(key).annotation.outlines
        lesion_id = other and self.outline(other).lesion_id
        lesion = [each for each, finding in self.findings.items() if finding.lesion_id == lesion_id]
        # An image shows a lesion once.
        joined = [*(each for each in lesion if each not in own), key]
        displaced = [[each] for each in lesion if each not in joined]
        self._commit(self._amended(joined, paired_by_reader=True), [joined, *displaced])

    def undo(self) -> None:
        self._step(back=True)

    def redo(self) -> None:
        self._step(back=False)

    # Jobs.

    def analysis_job(self, *, search: bool = True) -> AnyJob:
        """Do all that is automatic afresh. Without `search`, only images that have been searched are searched again."""
        edits = {
            image: partial(Draft.analyse, search=search or image.is_searched)
            for image in self.images
            if search or not image.annotation.is_blank
        }
        return self.job(edits, afresh=True)

    def adding_job(self, requests: Mapping[ReviewedImage, Request]) -> AnyJob:
        """Add these clicks and outlines as findings; a search, and a breast, if a request has them."""
        for image, request in requests.items():
            if request.breast and self._outlines_breast:
                self.edit(image, {image.annotation.breast_key or new_id(): breast_outline(request.breast)})
        return self.job({image: partial(Draft.add, request=request) for image, request in requests.items()})

    def copying_job(self, segmentation: Node, segment_id: str) -> AnyJob:
        """Add one of the user's own segments to the image that it was drawn on, or else to the chosen finding's."""
        if not self.images:
            raise InputError("Choose the study first, and then its segment.")
        source = segments.drawn_on(segmentation)
        own = (image for image in self.images if source and study_volume_of(source) is image.volume)
        image = next(own, self.image_of(self.selected) if self.selected else self.images[0])
        return self.adding_job({image: Request(outlines=(image.segmentation.read_other(segmentation, segment_id),))})

    def outlining_job(self, key: str, click: Point | None = None) -> AnyJob:
        """Outline a finding again: from a new click, or else from its own, or else from its middle."""
        return self.job({self.image_of(key): partial(Draft.outline_again, key=key, click=click)})

    def measuring_job(self) -> AnyJob | None:
        """None if all is measured."""
        return None if self.is_measured else replace(self.job({}), title="Measuring", cancellable=False)

    def job(self, edits: Mapping[ReviewedImage, Edit], *, afresh: bool = False) -> AnyJob:
        """Edit these images, then measure and link all. `afresh` finds the breast anew unless it is corrected."""
        self.refresh()
        images = [image for image in self.images if image in edits or not image.annotation.is_blank]
        drafts = {image: self._draft(image, afresh) for image in images}
        work = partial(work_on, self.modality, [(draft, edits.get(image)) for image, draft in drafts.items()])
        return Job("Analysing", work, partial(self._keep, drafts))

    def _draft(self, image: ReviewedImage, afresh: bool) -> Draft:
        inputs, model, breast = image.inputs, self.model, image.annotation.breast
        breast = None if afresh and breast and breast.origin != "outline" else breast
        if image.measurer is None or not image.measurer.serves(inputs, model, breast):
            image.measurer = Measurer(self.modality, inputs, model, breast)
        return Draft(image.annotation, image.measurer, model, self._outlines_breast)

    def _keep(self, drafts: Mapping[ReviewedImage, Draft], worked: Worked) -> None:
        """As one step. The reader may have worked on meanwhile, and what they have changed stays."""
        self.refresh()
        edited = {image: draft for image, draft in drafts.items() if draft.annotation != draft.before}
        for image, draft in edited.items():
            if image not in self.images or image.inputs.revision != draft.measurer.inputs.revision:
                raise InputError("The images changed meanwhile, so the result was dropped; run it again.")
        for image, measured in zip(drafts, worked.measured, strict=True):
            image.measured = measured
        merged = {image: draft.merged_with(image.annotation) for image, draft in edited.items()}
        order = [each.id for each in ranked(each for found in worked.measured for each in found.analysis.findings)]
        self._commit(merged, worked.lesions, order)
        if added := [key for draft in drafts.values() for key in draft.added if key in self.findings]:
            self.select(added[-1])
        elif edited or not self.state.choices.selected:
            # By its key, or a stroke that changes the ranks would change the choice.
            self.select(self.selected or next(iter(self.findings), ""))

    def _analyses(self) -> Sequence[Analysis]:
        return self._describe([image.analysis for image in self.images if not image.annotation.is_blank])

    def _amended(self, keys: Sequence[str], **fields: Any) -> dict[ReviewedImage, Annotation]:
        self.refresh()
        return {image: image.annotation.amended(keys, **fields) for image in self.images}

    def _commit(
        self,
        changed: Mapping[ReviewedImage, Annotation],
        lesions: Sequence[Sequence[str]] = (),
        order: Sequence[str] = (),
    ) -> None:
        """Each of `lesions` is the keys of one. New lesions are numbered in `order`."""
        annotations = {image: changed.get(image, image.annotation) for image in self.images}
        outlines = {key: each for annotation in annotations.values() for key, each in annotation.outlines.items()}
        outlines = named(regrouped(outlines, lesions), order, self._noun)
        self._change(
            {image: each.changed({key: outlines[key] for key in each.outlines}) for image, each in annotations.items()}
        )

    def _change(self, annotations: Mapping[ReviewedImage, Annotation]) -> None:
        changed = {image: each for image, each in annotations.items() if each != image.annotation}
        self.history.record({image: image.annotation for image in changed})
        self._write(changed)

    def _step(self, *, back: bool) -> None:
        """A finding that it changes is chosen, so that the reader sees what has happened."""
        self.refresh()
        step = self.history.step({image: image.annotation for image in self.images}, back=back)
        changed = [key for image, annotation in step.items() for key in annotation.changes_since(image.annotation)]
        self._write(step)
        if self.selected not in changed and (shown := [key for key in self.findings if key in changed]):
            self.select(shown[0])

    def _write(self, annotations: Mapping[ReviewedImage, Annotation]) -> None:
        for image, annotation in annotations.items():
            image.write(annotation)
        _ = self.model, [image.inputs for image in self.images]  # Whatever these refuse leaves no findings.
        findings = [each for analysis in self._analyses() for each in analysis.findings if not self.unaided]
        lesions = list(dict.fromkeys(each.lesion_id for each in ranked(findings)))
        self.findings = {each.id: each for each in sorted(findings, key=lambda each: lesions.index(each.lesion_id))}


AnyReview = Review[Any]
