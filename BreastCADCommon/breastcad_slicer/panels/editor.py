"""Slicer's Segment Editor, cut down to what correcting an outline takes."""

from collections.abc import Sequence

import qt
import slicer
from slicer.i18n import translate

from breastcad_slicer.panels.widgets import Action, Widget
from breastcad_slicer.scene import Node

EFFECTS = ("Paint", "Erase", "Draw", "Scissors", "Smoothing")
UNDO_STATES = 30


class OutlineEditor:
    """Edits one segmentation, in the views that show it. A stroke on one segment never overwrites another."""

    def __init__(self, on_effect: Action = lambda: None, effects: Sequence[str] = EFFECTS) -> None:
        """`on_effect` is told when an effect is chosen, put down or adjusted."""
        self._on_effect = on_effect
        self._observers: list[int] = []
        self.node: Node = None
        self.widget = slicer.qMRMLSegmentEditorWidget()
        self.widget.setMaximumNumberOfUndoStates(UNDO_STATES)
        self.widget.setUndoEnabled(True)
        self.widget.setEffectNameOrder(list(effects))
        self.widget.unorderedEffectsVisible = False
        self.widget.effectColumnCount = len(effects) + 1
        # It would put its source into every view.
        self.widget.autoShowSourceVolumeNode = False
        self.widget.segmentationNodeSelectorVisible = False
        self.widget.sourceVolumeNodeSelectorVisible = False
        self.widget.specifyGeometryButtonVisible = False
        self.widget.show3DButtonVisible = False
        self.widget.addRemoveSegmentButtonsVisible = False
        self.widget.switchToSegmentationsButtonVisible = False
        # The panel's findings table chooses the segment.
        self.widget.findChild(qt.QWidget, "SegmentsTableResizableFrame").hide()
        _put_effects_on_top(self.widget)
        self.widget.enabled = False

    @property
    def effect_name(self) -> str:
        """Empty while no effect is chosen."""
        return (self.node.GetActiveEffectName() or "") if self.node else ""

    def edit(self, segmentation: Node, volume: Node) -> None:
        """Undo reaches back to when this segmentation was first given."""
        if segmentation is None or volume is None:
            self.release()
            return
        if self.node is None:
            self._attach(segmentation.GetScene())
        self.widget.setSegmentationNode(segmentation)
        self.widget.setSourceVolumeNode(volume)
        self.widget.enabled = True

    def select(self, segment_id: str | None) -> None:
        if self.node is not None and (self.node.GetSelectedSegmentID() or "") != (segment_id or ""):
            self.node.SetSelectedSegmentID(segment_id or "")

    def save_for_undo(self) -> None:
        """Call before each automatic change."""
        if self.node is not None:
            self.widget.saveStateForUndo()

    def forget_undo(self) -> None:
        """Call after the grid has changed: the saved states lie on the old one."""
        if self.node is not None:
            segmentation, volume = self.node.GetSegmentationNode(), self.node.GetSourceVolumeNode()
            self.widget.setSegmentationNode(None)
            self.edit(segmentation, volume)

    def put_down(self) -> None:
        if self.effect_name:
            self.widget.setActiveEffect(None)

    def copy_effect(self, other: "OutlineEditor") -> None:
        """Take up the other editor's effect, with its brush size and other options."""
        if self.node is None or other.node is None:
            return
        with slicer.util.NodeModify(self.node):
            for name in other.node.GetAttributeNames():
                self.node.SetAttribute(name, other.node.GetAttribute(name))
            self.node.SetActiveEffectName(other.effect_name)

    def set_shortcuts(self, installed: bool) -> None:
        """The keys of Slicer's own editor, such as Ctrl+Z. Only one editor may have them at a time."""
        if installed and self.node is not None and slicer.util.mainWindow() is not None:
            self.widget.installKeyboardShortcuts()
        else:
            self.widget.uninstallKeyboardShortcuts()

    def release(self) -> None:
        """Let go of every node, as when the scene starts closing."""
        if self.node is None:
            return
        self.put_down()
        for observer in self._observers:
            self.node.RemoveObserver(observer)
        self.widget.uninstallKeyboardShortcuts()
        self.widget.setSourceVolumeNode(None)
        self.widget.setSegmentationNode(None)
        self.widget.removeViewObservations()
        self.widget.setMRMLSegmentEditorNode(None)
        self.widget.enabled = False
        if self.node.GetScene() is not None:
            self.node.GetScene().RemoveNode(self.node)
        self.node = None

    def _attach(self, scene: Node) -> None:
        node = slicer.vtkMRMLSegmentEditorNode()
        node.SetSaveWithScene(False)
        node.SetOverwriteMode(node.OverwriteNone)
        self.node = scene.AddNode(node)
        self.widget.setMRMLSegmentEditorNode(self.node)
        self.widget.setMRMLScene(scene)
        self.widget.maskingSectionVisible = False
        events = ("ModifiedEvent", node.EffectParameterModified)
        self._observers = [node.AddObserver(event, lambda *_event: self._on_effect()) for event in events]


def _put_effects_on_top(editor: Widget) -> None:
    """With their options beside them, choosing an effect would widen the panel at the views' cost."""
    tools = editor.findChild(qt.QVBoxLayout, "verticalLayout_3")
    tools.setDirection(qt.QBoxLayout.LeftToRight)
    tools.parent().setDirection(qt.QBoxLayout.TopToBottom)
    editor.layout().setContentsMargins(0, 0, 0, 0)
    # The first two would reach other segments, and the 3D views show no segmentation.
    options = ("Color smudge", "Erase all segments", "Edit in 3D views")
    unwanted = [translate("qSlicerSegmentEditorPaintEffect", text) for text in options]
    for box in editor.findChildren(qt.QCheckBox):
        if box.text in unwanted:
            box.hide()
