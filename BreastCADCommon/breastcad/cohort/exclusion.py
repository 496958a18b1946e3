"""The cases that would flatter a figure, and are left out of it."""

from collections.abc import Hashable
from dataclasses import replace

from breastcad.cases import Case
from breastcad.cohort.observation import Observation
from breastcad.cohort.validation import Validation
from breastcad.pipeline.modality import AnyModality


def without_flattering_cases(modality: AnyModality, validation: Validation) -> Validation:
    """All rows of a person go if one of their images was trained on. A lesion under several IDs counts once."""
    rows = [(case, validation.observations[case.row], validation.people[case.row]) for case in validation.cases]
    known = {person for _, observation, person in rows if _was_trained_on(modality, validation, observation)}
    trained_on = [case.row for case, _, person in rows if person in known]
    first_patient: dict[Hashable, str] = {}
    copies = [
        case.row
        for case, observation, person in rows
        if observation.images
        and person not in known
        and first_patient.setdefault(_content(case, observation), case.patient) != case.patient
    ]
    gone = {*trained_on, *copies}
    return replace(
        validation,
        cases=[case for case in validation.cases if case.row not in gone],
        predictions=[each for each in validation.predictions if each.case.row not in gone],
        left_out=replace(validation.left_out, trained_on=trained_on, copies=copies),
    )


def why_untestable(validation: Validation) -> str:
    """Empty if both benign and malignant findings are left to tell apart."""
    classes = {each.malignant for each in validation.predictions if each.malignant or not each.problem}
    if len(classes) == 2:
        return ""
    if count := len(validation.left_out.trained_on):
        total = count + len(validation.cases) + len(validation.left_out.copies)
        learner = (
            f'The method "{validation.method.name}" has parts that were'
            if validation.retrained
            else (f'The model "{validation.method.name}" was')
        )
        return f"{learner} trained on these patients ({count} of {total} cases), which leaves too few to test it on."
    return "No benign finding was scored, so there is nothing to tell the malignant ones from."


def _was_trained_on(modality: AnyModality, validation: Validation, observation: Observation) -> bool:
    """A method that names no networks searches with those of the default."""
    method = validation.method if validation.method.networks or not observation.searched else modality.method()
    return any(image in validation.training_images or method.has_seen(image) for image in observation.images)


def _content(case: Case, observation: Observation) -> Hashable:
    places = tuple((each.marked, each.centroid) for each in observation.findings)
    return observation.images, case.truth.malignant, places
