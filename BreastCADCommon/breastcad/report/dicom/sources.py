"""The source images that an export refers to.

highdicom is never shown a real header, which may lack what it needs and whose patient name it would log. It gets
stand-ins with the geometry alone, and the patient and study are copied in afterwards.
"""

from collections.abc import Sequence
from copy import deepcopy

from pydicom import DataElement, Dataset, config
from pydicom.datadict import dictionary_VR
from pydicom.uid import SecondaryCaptureImageStorage

from breastcad.findings import Analysis
from breastcad.io.dicom.frames import Frame, read_frames
from breastcad.io.dicom.slabs import Slabs, joined_size, slabs_of
from breastcad.io.dicom.stacks import stacks_of

IDENTITY = (
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "AccessionNumber",
    "ReferringPhysicianName",
)
"""What DICOM requires of the patient and the study, if only as an empty value."""

_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")


class ExportError(Exception):
    """Why an image gets no DICOM export, as the end of a sentence that names no file and no patient."""


def source_slabs(analysis: Analysis) -> Slabs:
    """The frames behind the scored phase; behind the first phase, if the scored one was resampled to it."""
    files = analysis.study.dicom_files
    phase = analysis.shown_phase if files[analysis.shown_phase] else 0
    frames = [frame for path in files[phase] for frame in read_frames(path)]
    if any(frame.count > 1 for frame in frames):
        phases = [each for stack in stacks_of(frames) if not stack.kind for each in stack.phases()]
        if len(phases) != files.count(files[phase]):
            raise ExportError("its file holds other frames that cannot be told from those analysed.")
        frames = list(phases[files[:phase].count(files[phase])])
    if not frames or joined_size(slabs := slabs_of(frames)) != analysis.study.image.size:
        raise ExportError("it no longer has the size that its files have.")
    if missing := [keyword for keyword in _UIDS if not all(frame.tags.word(keyword) for frame in frames)]:
        raise ExportError(f"its header has no {missing[0]} to refer to.")
    if len({(frame.tags.word("SOPInstanceUID"), frame.index) for frame in frames}) < len(frames):
        raise ExportError("its slices share one SOPInstanceUID, so they cannot be referred to.")
    return slabs


def stand_in(frame: Frame) -> Dataset:
    """An image with the frame's UIDs and no patient."""
    dataset = Dataset()
    for keyword in IDENTITY:
        setattr(dataset, keyword, None)
    for keyword in _UIDS:
        setattr(dataset, keyword, frame.dataset.get(keyword))
    return dataset


def plain_slice(frame: Frame, number: int) -> Dataset:
    """A stand-in that is a single-frame image whatever the frame's file is. Its UID ends in `number`."""
    dataset = stand_in(frame)
    dataset.SOPClassUID, dataset.SOPInstanceUID = SecondaryCaptureImageStorage, f"2.25.{number}"
    dataset.Modality = "OT"
    dataset.Columns, dataset.Rows = frame.size
    return dataset


def refer_to_frames(dataset: Dataset, frames: Sequence[Frame]) -> None:
    """Turn a segmentation's references to `plain_slice`s into references to the frames that they stood for."""
    for groups in dataset.PerFrameFunctionalGroupsSequence:
        derivation = groups.DerivationImageSequence[0]
        item = deepcopy(derivation.SourceImageSequence[0])  # Segments in one slice share it.
        derivation.SourceImageSequence = [item]
        item.update(frame_reference(stood_for(item, frames)))
    instances = {frame.tags.word("SOPInstanceUID"): frame for frame in frames}.values()
    dataset.ReferencedSeriesSequence[0].ReferencedInstanceSequence = [_reference(frame) for frame in instances]
    dataset.SourceImageSequence = [_reference(frame) for frame in instances]


def stood_for(reference: Dataset, frames: Sequence[Frame]) -> Frame:
    """The frame behind a reference to a `plain_slice`."""
    return frames[int(reference.ReferencedSOPInstanceUID.rpartition(".")[2])]


def frame_reference(frame: Frame) -> Dataset:
    item = _reference(frame)
    if frame.count > 1:
        item.ReferencedFrameNumber = frame.index + 1
    return item


def copy_identity(frame: Frame, dataset: Dataset) -> None:
    """Copy the patient and study as they are, valid or not, since archives match on them."""
    dataset.SpecificCharacterSet = "ISO_IR 192"
    for keyword in (*IDENTITY, "IssuerOfPatientID"):
        if values := frame.tags.values(keyword):
            text = "\\".join(map(str, values))
            dataset.add(DataElement(keyword, dictionary_VR(keyword), text, validation_mode=config.IGNORE))


def _reference(frame: Frame) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = frame.dataset.SOPClassUID
    item.ReferencedSOPInstanceUID = frame.dataset.SOPInstanceUID
    return item
