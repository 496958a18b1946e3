import math
from dataclasses import dataclass

import pytest

from breastcad.errors import InputError
from breastcad_slicer.scene.state import Choices, SavedState
from breastcad_slicer.scene.tables import add_table
from scene_helpers import saved_and_reopened


@dataclass(frozen=True)
class Example(Choices):
    threshold: float = 0.5
    phases: tuple[int, ...] | None = None


def test_choices_and_nodes_are_saved_with_the_scene(scene, tmp_path):
    state = SavedState(scene, "Example", Example)
    state.update(model='C:\\Müller; <b> "100%" & co.json', phases=(0, 2, 5))
    state.set_volumes([scene.AddNewNodeByClass("vtkMRMLTextNode", name) for name in ("B", "A")])
    again = SavedState(saved_and_reopened(scene, tmp_path), "Example", Example)
    assert again.choices == Example('C:\\Müller; <b> "100%" & co.json', phases=(0, 2, 5))
    assert [node.GetName() for node in again.volumes] == ["B", "A"]


def test_closing_the_scene_restores_the_defaults(scene):
    state = SavedState(scene, "Example", Example)
    state.update(threshold=0.9)
    state.set_volumes([scene.AddNewNodeByClass("vtkMRMLTextNode")])
    scene.Clear(False)
    assert (state.choices, state.volumes) == (Example(), [])


@pytest.mark.parametrize(
    ("saved", "words"),
    [('{"format_version": 4, "value": []}', "newer BreastCAD"), ('{"format_version": 1, "val', "damaged")],
)
def test_a_newer_or_damaged_scene_is_refused(scene, saved, words):
    state = SavedState(scene, "Example", Example)
    state.update(threshold=0.9)
    scene.GetFirstNodeByName("Example").SetParameter("Choices", saved)
    with pytest.raises(InputError, match=words):
        _ = state.choices


def test_a_table_keeps_numbers_as_numbers_and_text_as_text(scene):
    rows = [
        {"lesion": "=1+1", "score": 0.25, "suspicious": False},
        {"lesion": "007", "score": None, "suspicious": None},
    ]
    table = add_table(scene, "Findings", rows).GetTable()
    lesion, score, suspicious = ([table.GetColumn(n).GetValue(row) for row in (0, 1)] for n in range(3))
    assert (lesion, suspicious) == (["=1+1", "007"], ["false", ""])
    assert score[0] == 0.25
    assert math.isnan(score[1])
