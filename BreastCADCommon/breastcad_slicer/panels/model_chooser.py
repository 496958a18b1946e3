"""Choosing the model that scores, and its card."""

from collections.abc import Callable
from pathlib import Path

import qt
from slicer.i18n import tr as _

from breastcad.model import AnyModel
from breastcad.model_file import load_model
from breastcad.pipeline.modality import AnyModality
from breastcad.report.wording import figures_text
from breastcad_slicer.panels.messages import Messages
from breastcad_slicer.panels.widgets import button, label, let_shrink, row


class ModelChooser:
    """A model is named as on the command line: by a shipped model's name or a file's path, and "" is the default."""

    def __init__(self, modality: AnyModality, messages: Messages, on_chosen: Callable[[str], None]) -> None:
        self._modality = modality
        self._on_chosen = on_chosen
        self._name = ""
        self._model: AnyModel | None = None
        self.combo = qt.QComboBox()
        let_shrink(self.combo)
        for method in modality.methods:
            self._add(method.name, method.name, method.summary)
        self.combo.connect("activated(int)", messages.guarded(lambda: self.choose(self.combo.currentData)))
        browse = button(_("Open..."), _("Use a model that you have trained."), messages.guarded(self._ask_for_file))
        self.widget = row(self.combo, browse, stretch=0)
        self.card = label()

    def choose(self, name: str | Path) -> None:
        """As if the user had chosen it. A file is read afresh, and a refused one changes nothing."""
        self.combo.currentIndex = max(self.combo.findData(self._name), 0)
        self._model = load_model(self._modality, str(name))
        self._name = str(name)
        self._on_chosen(self._name)

    def show(self, name: str) -> AnyModel:
        """Show that model and return it. If its file is gone this raises: no other model ever stands in."""
        name = name or self._modality.methods[0].name
        if self.combo.findData(name) < 0:
            self._add(Path(name).name, name, name)
        self.combo.currentIndex = self.combo.findData(name)
        if self._model is None or name != self._name:
            self._model, self._name, self.card.text = None, name, ""
            self._model = load_model(self._modality, name)
        self.card.text = _describe(self._model)
        return self._model

    def _add(self, text: str, name: str, tip: str) -> None:
        self.combo.addItem(text, name)
        self.combo.setItemData(self.combo.count - 1, tip, qt.Qt.ToolTipRole)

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
