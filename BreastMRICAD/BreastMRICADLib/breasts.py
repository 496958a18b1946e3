"""A line for each breast: its gland, its background enhancement and the extent of its findings."""

from collections.abc import Mapping

from slicer.i18n import tr as _

from breastcad.mri.declarations import BREAST_GROUPS
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import label


class BreastsView:
    def __init__(self, controller: AnyController) -> None:
        self._review = controller.review
        self.widget = label()
        self.widget.toolTip = _(
            "<p><b>Gland</b> is the amount of fibroglandular tissue, a to d. <b>BPE</b> is the early enhancement of "
            "the gland in the breast's central half. The limits between their categories are BreastCAD's own.</p>"
            "<p><b>Extent</b> is the longest diameter of all the breast's findings together.</p>"
        )
        controller.updated.connect(self._show)

    def _show(self) -> None:
        image = None if self._review.unaided else self._review.chosen_image
        measured = image.measured if image else None
        values = measured.analysis.measurements if measured else {}
        self.widget.text = "\n".join(filter(None, (_line(prefix, values) for prefix in BREAST_GROUPS)))
        self.widget.visible = bool(self.widget.text)


def _line(prefix: str, values: Mapping[str, float | str]) -> str:
    own = {name.removeprefix(f"{prefix}_"): value for name, value in values.items() if name.startswith(prefix)}
    forms = {
        "gland": _("gland {gland} ({gland_percent:.0f}%)"),
        "bpe": _("BPE {bpe} ({bpe_percent:.0f}%)"),
        "extent_mm": _("extent {extent_mm:.0f} mm"),
    }
    parts = [form.format(**own) for name, form in forms.items() if name in own]
    return f"{prefix.capitalize()}: {', '.join(parts)}." if parts else ""
