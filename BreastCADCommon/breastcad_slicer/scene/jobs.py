"""All that runs a stage on a review's images. A job works on a `Draft` of each, and may do so on a thread."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import Point
from breastcad.io.labels import largest_first, separate_lesions
from breastcad.scoring import Result, ranked
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.annotation import breast_outline, new_id
from breastcad_slicer.scene.draft import Draft, Edit, Worked, work_on
from breastcad_slicer.scene.job import AnyJob, Job
from breastcad_slicer.scene.loaded import study_volume_of
from breastcad_slicer.scene.measurer import Measurer
from breastcad_slicer.scene.review import AnyReview
from breastcad_slicer.scene.reviewed_image import ReviewedImage


def analysing(review: AnyReview, *, search: bool = True) -> AnyJob:
    """Do all that is automatic afresh. Without `search`, only images that have been searched are searched again."""
    images = (image for image in review.images if search or not image.annotation.is_blank)
    return editing(review, {it: partial(Draft.analyse, search=search or it.is_searched) for it in images}, afresh=True)


def adding(review: AnyReview, requests: Mapping[ReviewedImage, Request]) -> AnyJob:
    """Add these clicks and outlines as findings; a search, and a breast, if a request has them."""
    for image, request in requests.items():
        if request.breast and review.outlines_breast:
            review.edit(image, {image.annotation.breast_key or new_id(): breast_outline(request.breast)})
    return editing(review, {image: partial(Draft.add, request=request) for image, request in requests.items()})


def copying(review: AnyReview, segmentation: Node, segment_id: str) -> AnyJob:
    """Add one of the user's own segments to the image that it was drawn on, or else to the chosen finding's."""
    if review.chosen_image is None:
        raise InputError("Choose the study first, and then its segment.")
    source = segments.drawn_on(segmentation)
    image = next((it for it in review.images if source and study_volume_of(source) is it.volume), review.chosen_image)
    lesions = separate_lesions(image.segmentation.read_other(segmentation, segment_id), image.study.image)
    return adding(review, {image: Request(outlines=largest_first(lesions))})


def outlining(review: AnyReview, key: str, click: Point | None = None) -> AnyJob:
    """Outline a finding again: from a new click, or else from its own, or else from its middle."""
    return editing(review, {review.image_of(key): partial(Draft.outline_again, key=key, click=click)})


def pairing(review: AnyReview) -> AnyJob:
    """Pair again whatever the reader has not paired, as after a view has been named."""
    return editing(review, {image: lambda _draft: None for image in review.images if not image.annotation.is_blank})


def measuring(review: AnyReview) -> AnyJob | None:
    """None if all is measured."""
    return None if review.is_measured else replace(editing(review, {}), title="Measuring", cancellable=False)


def result(review: AnyReview) -> Result:
    """Of the outlines as they are now. It measures here and now, if that is still to do."""
    review.refresh()
    if job := measuring(review):
        job.run()
    return review.result()


def editing(review: AnyReview, edits: Mapping[ReviewedImage, Edit], *, afresh: bool = False) -> AnyJob:
    """Edit these images, then measure and link all. `afresh` finds the breast anew unless it is corrected."""
    review.refresh()
    edits = review.completed(edits)
    drafts = {it: _draft(review, it, afresh) for it in review.images if it in edits or not it.annotation.is_blank}
    work = partial(work_on, review.modality, [(draft, edits.get(image)) for image, draft in drafts.items()])
    return Job("Analysing", work, partial(_keep, review, drafts))


def _draft(review: AnyReview, image: ReviewedImage, afresh: bool) -> Draft:
    inputs, model, breast = image.inputs, review.model, image.annotation.breast
    breast = None if afresh and breast and breast.origin != "outline" else breast
    if image.measurer is None or not image.measurer.serves(inputs, model, breast):
        image.measurer = Measurer(review.modality, inputs, model, breast)
    return Draft(image.annotation, image.measurer, model, review.outlines_breast)


def _keep(review: AnyReview, drafts: Mapping[ReviewedImage, Draft], worked: Worked) -> None:
    """As one step. The reader may have worked on meanwhile, and what they have changed stays."""
    review.refresh()
    edited = {image: draft for image, draft in drafts.items() if draft.annotation != draft.before}
    for image, draft in edited.items():
        if image not in review.images or image.inputs.revision != draft.measurer.inputs.revision:
            raise InputError("The images changed meanwhile, so the result was dropped; run it again.")
    for image, measured in zip(drafts, worked.measured, strict=True):
        image.measured = measured
    merged = {image: draft.merged_with(image.annotation) for image, draft in edited.items()}
    order = [each.id for each in ranked(each for found in worked.measured for each in found.analysis.findings)]
    review.commit(merged, worked.lesions, order)
    if added := [key for draft in drafts.values() for key in draft.added if key in review.findings]:
        review.select(added[-1])
    elif edited or not review.state.choices.selected:
        # By its key, or a stroke that changes the ranks would change the choice.
        review.select(review.selected or next(iter(review.findings), ""))
