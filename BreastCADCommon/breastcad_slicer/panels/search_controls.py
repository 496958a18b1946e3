"""The smaller parts of a search panel."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import qt
from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.image import UNKNOWN_SPACING
from breastcad.report.palette import Colour
from breastcad_slicer.panels.editor import OutlineEditor
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.spacing import SpacingField
from breastcad_slicer.panels.widgets import Action, button, column, row
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.searched import SearchedVolume
from breastcad_slicer.scene.volumes import has_spacing, read_header

UNCHOSEN_OPACITY = 0.6


class EditedOutline:
    """Says whether the editor works on the chosen finding or on the breast."""

    def __init__(self, editor: OutlineEditor, on_change: Action, draw: Action) -> None:
        self._editor = editor
        self.finding, self.breast = qt.QRadioButton(_("Chosen finding")), qt.QRadioButton(_("Breast"))
        self.finding.checked = True
        self.breast.connect("toggled(bool)", lambda _checked: on_change())
        self.draw_button = button(_("New finding"), _("Paint a finding yourself."), draw)
        self.widget = row(self.finding, self.breast, self.draw_button)

    def show(self, view: SearchedVolume, looks: Mapping[str, tuple[Colour, float]], selected: str | None) -> None:
        """`looks` has the colour and opacity of each finding. Those that it lacks are dismissed, and hidden."""
        display, breast = view.outlines.node.GetDisplayNode(), view.breast_key
        self.breast.enabled = breast is not None
        self.finding.checked = self.finding.checked or breast is None
        self._editor.select(breast if self.breast.checked else selected)
        for key in view.outlines.keys:
            display.SetSegmentVisibility(key, key in looks or key == breast)
        if breast is not None:
            display.SetSegmentOpacity2DOutline(breast, 1.0 if self.breast.checked else UNCHOSEN_OPACITY)
        for key, (colour, opacity) in looks.items():
            segments.set_colour(view.outlines.segment(key), colour)
            display.SetSegmentOpacity2DOutline(key, opacity)


class SpacingRow(SpacingField):
    """It shows in `asked` while the spacing is the user's to give, and otherwise in `known`, among the settings."""

    def __init__(self, messages: Messages, on_entered: Callable[[tuple[float, ...]], None]) -> None:
        super().__init__(messages, on_entered)
        self._row = row(qt.QLabel(_("Spacing:")), self.field, self.source, stretch=2)
        self.asked, self.known = column(), column(self._row)

    def show(self, volume: Node) -> None:
        asked = volume is not None and read_header(volume).spacing_source in (UNKNOWN_SPACING, "user")
        holder = self.asked if asked else self.known
        if holder.layout().indexOf(self._row) < 0:
            holder.layout().addWidget(self._row)
        self.asked.visible, self.known.visible = asked, volume is not None and not asked
        if volume is not None:
            super().show(volume)


def next_step(view: SearchedVolume | None, adding: bool) -> str:
    """What the user might do now, and what the reader and the search had to say."""
    if view is None:
        return _("Choose or open a study. To try this module, load its phantom from Sample Data.")
    if not has_spacing(view.volume):
        return _("The file gives no spacing. Type it above, in mm.")
    if adding:
        return _("Click inside the lesion in a slice view.")
    advice = _("Nothing was found. A lesion can still be added by click.") if view.is_searched else _("Press Analyse.")
    return " ".join((*(() if view.keys or view.dismissed else (advice,)), *view.study.notes, *view.search_notes))


def without_ranks(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """Findings are listed and numbered by their scores, so a blind reader gets them by slice, and lettered."""
    keys = sorted(findings, key=lambda key: findings[key].region.corner)
    names = (_("Finding {letter}").format(letter=_letters(number)) for number in range(len(keys)))
    return {key: replace(findings[key], lesion=name) for key, name in zip(keys, names, strict=True)}


def _letters(number: int) -> str:
    """A, B, ... Z, AA, AB."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
