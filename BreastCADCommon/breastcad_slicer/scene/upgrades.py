"""Bringing what an earlier BreastCAD saved in a scene up to today's format."""

from dataclasses import replace
from typing import Any

from breastcad_slicer.scene import Node, nodes_of_class, segments
from breastcad_slicer.scene.outlines import OutlinesNode
from breastcad_slicer.scene.state import FORMAT_VERSION, STUDY_ROLE, SavedState, encode
from breastcad_slicer.scene.volumes import phase_volumes, read_header, study_from_volume, write_header


def upgrade(state: SavedState[Any], model_names: list[str]) -> None:
    version, choices = state.saved
    if version == FORMAT_VERSION:
        return
    # The scene's scores and threshold are those of the model that was the default then.
    earlier_default = "shape" if (version, state.module_name) == (1, "CTLMCAD") else "classic"
    if choices.get("model", "") in ("", "default") and earlier_default in model_names:
        choices["model"] = earlier_default
    if state.module_name == "MammoCAD":
        choices["selected"] = (choices.get("selected") or [""])[-1]
        _views_from_slots(state.parameter_node)
    if state.module_name == "CTLMCAD":
        _remarks_from_marks(state.parameter_node)
    if state.module_name == "BreastMRICAD":
        for volume in state.volumes:
            _keep_phases(volume)
    state.save(choices)


def _keep_phases(volume: Node) -> None:
    """Those that were chosen then: the nearest to 150 s and 450 s after injection, or else the second and last."""
    header, last = read_header(volume), len(phase_volumes(volume)) - 1
    if last < 3 or volume.GetAttribute("BreastMRICAD.Phases"):
        return
    phases: tuple[int, ...] = (0, 1, last)
    if header.timed_from_injection and (times := header.times_s):
        pre = max((index for index in range(last) if times[index] <= 0), default=0)
        early = min(range(pre + 1, last), key=lambda index: abs(times[index] - 150), default=last)
        late = sorted(range(early + 1, last + 1), key=lambda index: abs(times[index] - 450))[:1]
        phases = (pre, early, *late)
    volume.SetAttribute("BreastMRICAD.Phases", encode(phases))


def _views_from_slots(parameters: Node) -> None:
    """There were two slots, and in one breast a name made a lesion."""
    volumes = {view: volume for view in ("CC", "MLO") if (volume := parameters.GetNodeReference(view))}
    one_breast = len({read_header(volume).side for volume in volumes.values()} - {None}) < 2
    lesion_ids: dict[object, str] = {}
    for view, volume in volumes.items():
        parameters.RemoveNodeReferenceIDs(view)
        parameters.AddNodeReferenceID(STUDY_ROLE, volume.GetID())
        study, node = study_from_volume(volume), OutlinesNode(volume, "MammoCAD")
        write_header(volume, replace(study, view=study.view or view))
        annotation = node.read()
        paired = {
            key: replace(
                each, lesion_id=lesion_ids.setdefault((each.name, one_breast or view), key), paired_by_reader=True
            )
            for key, each in annotation.outlines.items()
        }
        node.write(annotation.changed(paired))


def _remarks_from_marks(parameters: Node) -> None:
    for node in nodes_of_class(parameters.GetScene(), "vtkMRMLSegmentationNode"):
        for segment in (segments.get_segment(node, key) for key in segments.segment_ids(node)):
            if mark := segments.read_tag(segment, "CTLMCAD.Mark"):
                segment.SetTag("BreastCAD.Remarks", f"mark={mark}")
                segment.RemoveTag("CTLMCAD.Mark")
