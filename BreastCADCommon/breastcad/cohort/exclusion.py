"""The cases that would flatter a figure, and are left out of it."""

from collections.abc import Hashable, Set
from dataclasses import replace

from breastcad import networks
from breastcad.cases import Case
from breastcad.cohort.observation import Observation
from breastcad.cohort.predictions import Validation
from breastcad.pipeline.modality import AnyModality


def without_flattering_cases(modality: AnyModality, validation: Validation) -> Validation:
    """All rows of a person go if one of their images was trained on. A lesion under several IDs counts once.

    No user can retrain a network, so where its training images leave too few, all count and are said to flatter.
    """
    searched = any(each.searched for each in validation.observations.values())
    # A method that names no networks searches with those of the default.
    method = validation.method if validation.method.networks or not searched else modality.method()
    cards = [networks.card(weights) for weights in method.networks.values()]
    by_networks = _rows_with(validation, {image for card in cards for image in card.images})
    tested = _without(validation, by_networks | _rows_with(validation, validation.training_images))
    if by_networks and why_untestable(_without(validation, by_networks)):
        tested = _without(validation, set())
        left_out = replace(tested.left_out, seen_by_networks=sorted(by_networks))
        remark = "optimistic, since its networks were trained on these patients"
    elif same_ids := [case.row for case in tested.cases if any(case.patient in card.patients for card in cards)]:
        left_out = replace(tested.left_out, with_training_ids=same_ids)
        remark = "optimistic if, as their IDs suggest, its networks were trained on these patients"
    else:
        return tested
    return replace(tested, description=f"{tested.description} ({remark})", left_out=left_out)


def why_untestable(validation: Validation) -> str:
    """Empty if both benign and malignant findings are left to tell apart."""
    classes = {each.malignant for each in validation.predictions if each.malignant or not each.problem}
    if len(classes) == 2:
        return ""
    if count := len(validation.left_out.trained_on):
        total = count + len(validation.cases) + len(validation.left_out.copies)
        name = validation.method.name
        learner = f'The method "{name}" has parts that were' if validation.retrained else f'The model "{name}" was'
        return f"{learner} trained on these patients ({count} of {total} cases), which leaves too few to test it on."
    return "No benign finding was scored, so there is nothing to tell the malignant ones from."


def _rows_with(validation: Validation, images: Set[str]) -> set[int]:
    """Every row of the people who have one of these images."""
    known = {
        validation.people[row] for row, each in validation.observations.items() if not images.isdisjoint(each.images)
    }
    return {row for row, person in validation.people.items() if person in known}


def _without(validation: Validation, trained_on: set[int]) -> Validation:
    first_patient: dict[Hashable, str] = {}
    copies = [
        case.row
        for case in validation.cases
        if case.row not in trained_on
        and (observation := validation.observations[case.row]).images
        and first_patient.setdefault(_content(case, observation), case.patient) != case.patient
    ]
    gone = {*trained_on, *copies}
    return replace(
        validation,
        cases=[case for case in validation.cases if case.row not in gone],
        predictions=[each for each in validation.predictions if each.case.row not in gone],
        left_out=replace(validation.left_out, trained_on=sorted(trained_on), copies=copies),
    )


def _content(case: Case, observation: Observation) -> Hashable:
    places = tuple((each.marked, each.centroid) for each in observation.findings)
    return observation.images, case.truth.malignant, places
