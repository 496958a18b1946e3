"""Slicer's Segment Editor, cut down to what correcting an outline takes. Undo is the review's, not the editor's."""

from functools import partial

import qt
import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate

from breastcad.findings import Request
from breastcad.image import EMPTY_REGION
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import Widget, button, folded_section, row, shortcut
from breastcad_slicer.scene import Node, jobs
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.surfaces import add_unsaved_node, remove_nodes

EFFECTS = ("Paint", "Erase", "Draw", "Scissors", "Smoothing")


class OutlineEditor:
    """It works on the chosen finding or on the breast, of the image that the mouse was last over."""

    def __init__(self, controller: AnyController, title: str, *more: Widget) -> None:
        """`more` are the module's own tools, which stand above the effects."""
        self._controller, self._review = controller, controller.review
        self._node: Node = None
        self._under_mouse: ReviewedImage | None = None
        self.finding, self.breast = qt.QRadioButton(_("Chosen finding")), qt.QRadioButton(_("Breast"))
        self.finding.checked = True
        self.breast.connect("toggled(bool)", controller.refresh_soon)
        self.draw_button = button(_("New finding"), _("Paint a finding yourself."), controller.action(self._draw))
        self.effects = _plain_editor()
        self.widget = folded_section(title, row(self.finding, self.breast, self.draw_button), *more, self.effects)
        self.widget.connect("contentsCollapsed(bool)", self._folded)
        shortcut(self.widget, "Escape", self.put_down)
        for number, name in enumerate(EFFECTS, start=1):
            shortcut(self.widget, str(number), partial(self.take_up, name))
        controller.updated.connect(self._show)
        controller.revealed.connect(lambda: self.finding.setChecked(True))
        controller.released.connect(self._release)
        controller.exited.connect(self.put_down)

    @property
    def effect_name(self) -> str:
        """Empty while no effect is chosen."""
        return (self._node.GetActiveEffectName() or "") if self._node else ""

    @property
    def is_on_findings(self) -> bool:
        """Whether a stroke would now change a finding."""
        return bool(self.effect_name) and self.finding.checked

    def take_up(self, effect_name: str) -> None:
        self.widget.collapsed = False
        if self._node is not None and self._node.GetSelectedSegmentID():
            self.effects.setActiveEffectByName(effect_name)

    def put_down(self) -> None:
        if self.effect_name:
            self.effects.setActiveEffect(None)

    def follow(self, image: ReviewedImage) -> None:
        """It listens only to the views of one segmentation, so it goes with the mouse while it has an effect."""
        if self.effect_name and self._key_in(image):
            self._under_mouse = image
            self._edit(image)

    def _folded(self, folded: bool) -> None:
        with self._controller.messages.reporting():
            self.put_down() if folded else self._show()

    def _show(self) -> None:
        review = self._review
        self.widget.enabled = self._controller.is_ready and not review.unaided
        self.breast.visible = self.finding.visible = any(image.breast for image in review.images)
        self.finding.checked |= self.breast.isHidden()
        if not self.widget.enabled:
            self._release()
        elif self.effect_name and self._under_mouse in review.images:
            self._edit(self._under_mouse)
        elif review.chosen_image and not self.widget.collapsed:
            # Not while it is folded, since changing its segmentation is slow.
            self._under_mouse = None
            self._edit(review.chosen_image)

    def _key_in(self, image: ReviewedImage) -> str | None:
        keys, selected = image.annotation.findings, self._review.selected
        return (
            image.annotation.breast_key
            if self.breast.checked
            else selected
            if selected in keys
            else next(iter(keys), None)
        )

    def _edit(self, image: ReviewedImage) -> None:
        if self._node is None:
            self._attach()
        effect_name, key = self.effect_name, self._key_in(image)
        # Another segmentation puts the effect down.
        self.effects.setSegmentationNode(image.segmentation.node)
        self.effects.setSourceVolumeNode(image.volume)
        if (self._node.GetSelectedSegmentID() or "") != (key or ""):
            self._node.SetSelectedSegmentID(key or "")
        if key is None:
            self.put_down()
        elif effect_name != self.effect_name:
            self.effects.setActiveEffectByName(effect_name)

    def _draw(self) -> None:
        """Through a job, which finds the breast if nothing has yet, so that no stroke has to."""
        review, image = self._review, self._review.chosen_image
        assert image
        self.finding.checked, self._under_mouse = True, None
        job = partial(jobs.adding, review, {image: Request(outlines=(EMPTY_REGION,))})
        self._controller.run(job, partial(self.take_up, "Paint"))

    def _attach(self) -> None:
        self._node = add_unsaved_node(slicer.mrmlScene, "vtkMRMLSegmentEditorNode", "BreastCAD editor")
        # A stroke on one segment never overwrites another.
        self._node.SetOverwriteMode(self._node.OverwriteNone)
        self.effects.setMRMLSegmentEditorNode(self._node)
        self.effects.setMRMLScene(slicer.mrmlScene)
        self.effects.maskingSectionVisible = False
        self._node.AddObserver("ModifiedEvent", self._controller.refresh_soon)

    def _release(self) -> None:
        if self._node is not None:
            self.put_down()
            self.effects.setSourceVolumeNode(None)
            self.effects.setSegmentationNode(None)
            self.effects.setMRMLSegmentEditorNode(None)
            remove_nodes(self._node)
        self._node = self._under_mouse = None


def _plain_editor() -> Widget:
    editor = slicer.qMRMLSegmentEditorWidget()
    editor.setMaximumNumberOfUndoStates(0)
    editor.setUndoEnabled(False)
    editor.setEffectNameOrder(list(EFFECTS))
    editor.unorderedEffectsVisible = False
    editor.effectColumnCount = len(EFFECTS) + 1
    # It would put its source into every view.
    editor.autoShowSourceVolumeNode = False
    editor.segmentationNodeSelectorVisible = editor.sourceVolumeNodeSelectorVisible = False
    editor.specifyGeometryButtonVisible = editor.show3DButtonVisible = False
    editor.addRemoveSegmentButtonsVisible = editor.switchToSegmentationsButtonVisible = False
    # The panel's findings table chooses the segment.
    editor.findChild(qt.QWidget, "SegmentsTableResizableFrame").hide()
    # With their options beside them, choosing an effect would widen the panel at the views' cost.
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
    return editor
