"""Choosing the model that scores, and its card."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.model import AnyModel
from breastcad.report.wording import figures_text
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import Action, button, combo_box, form, label, row, set_items


class ModelChooser:
    """A model is named as on the command line: by a shipped model's name or a file's path."""

    def __init__(self, controller: AnyController, on_chosen: Action = lambda: None) -> None:
        self._controller, self._on_chosen = controller, on_chosen
        self._titles = {name: name for name in controller.review.modality.method_names}
        self.combo = combo_box(self._titles, "", controller.action(lambda: self.choose(self.combo.currentData)))
        browse = button(_("Open..."), _("Use a model that you have trained."), controller.action(self._ask_for_file))
        self.card = label()
        self.widget = form((_("Model:"), row(self.combo, browse, stretch=0)), self.card)
        controller.updated.connect(self._show)

    def choose(self, name: str | Path) -> None:
        """A model brings its own segmenter, so what is automatic is done again."""
        self._controller.review.choose_model(str(name))
        self._on_chosen()
        self._controller.analyse_again()
        self._controller.refresh()

    def _show(self) -> None:
        if name := self._controller.state.choices.model:
            self._titles[name] = Path(name).name
        set_items(self.combo, self._titles, name)
        self.card.text = ""
        self.card.text = _describe(self._controller.review.own_model)

    def _ask_for_file(self) -> None:
        if name := qt.QFileDialog.getOpenFileName(self.widget, _("Open a model"), "", _("BreastCAD models (*.json)")):
            self.choose(name)


def _describe(model: AnyModel) -> str:
    card = model.card
    counts = _("{findings:,} findings, {malignant:,} of them malignant, from {data}.")
    figures = figures_text(card.figures)
    lines = (
        model.method.summary,
        counts.format(findings=card.findings, malignant=card.malignant, data=card.data),
        f"{figures} ({card.validation})." if figures else "",
        card.terms,
    )
    return "\n".join(filter(None, lines))
