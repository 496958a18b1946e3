"""The chosen finding's BI-RADS terms, which the reader can correct, and the Kaiser score that follows from them."""

from functools import partial

import qt
from slicer.i18n import tr as _

from breastcad import mri
from breastcad.mri.terms import MASS_TERMS, NON_MASS, TERMS
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import Widget, column, combo_box, label, set_items

COLUMNS = 2


class TermsView:
    def __init__(self, controller: AnyController) -> None:
        self._review = controller.review
        declared = {each.name: each for each in mri.MODALITY.measurements}
        self.combos: dict[str, Widget] = {}
        grid = qt.QWidget()
        layout = qt.QGridLayout(grid)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(2)
        for place, name in enumerate(TERMS):
            tip = _("<p>{meaning} A term that you have chosen is bold.</p>").format(meaning=declared[name].meaning)
            self.combos[name] = combo_box({}, tip, controller.action(partial(self._correct, name)))
            line, pair = divmod(place, COLUMNS)
            layout.addWidget(qt.QLabel(declared[name].title), line, 2 * pair)
            layout.addWidget(self.combos[name], line, 2 * pair + 1)
            layout.setColumnStretch(2 * pair + 1, 1)
        self.kaiser = label()
        self.kaiser.toolTip = f"<p>{declared['kaiser_score'].meaning}</p>"
        self.widget = column(grid, self.kaiser)
        self.widget.layout().setSpacing(2)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        finding = self._review.current
        self.widget.visible = finding is not None and "lesion_type" in finding.measurements
        if finding is None:
            return
        values = {**finding.measurements, **finding.terms}
        is_mass = values.get("lesion_type") != NON_MASS
        for name, combo in self.combos.items():
            items = {value: value for value in TERMS[name]}
            if name in finding.terms or name not in values:
                items = {"": _("automatic") if name in finding.terms else _("unknown")} | items
            set_items(combo, items, values.get(name, ""))
            combo.enabled = is_mass or name not in MASS_TERMS
            font = combo.font
            font.setBold(name in finding.terms)
            combo.font = font
        self.kaiser.visible = is_mass
        if "kaiser_score" in values:
            kaiser = _("Kaiser score {kaiser_score}: {kaiser_path}.").format(**values)
        else:
            kaiser = _("The Kaiser score needs the type of curve.")
        self.kaiser.text = (
            kaiser if finding.terms else _("{kaiser} Rules chose these terms; check them.").format(kaiser=kaiser)
        )

    def _correct(self, name: str) -> None:
        if key := self._review.selected:
            self._review.remark(key, **{name: self.combos[name].currentData})
