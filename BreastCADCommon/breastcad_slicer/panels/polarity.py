"""Asks whether a mammogram is a negative, when its pixels cannot tell."""

from functools import partial
from typing import Literal

from slicer.i18n import tr as _

from breastcad.cases import Source
from breastcad.errors import PolarityNeededError
from breastcad.io import apply_source
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import button, column, label, row
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.volumes import write_header


class PolarityQuestion:
    def __init__(self, controller: AnyController) -> None:
        self._controller, self._question = controller, label()
        self.positive = button(
            _("Bright"), _("It is a positive."), controller.action(partial(self._answer, "positive"))
        )
        self.negative = button(_("Dark"), _("Invert it."), controller.action(partial(self._answer, "negative")))
        self.widget = column(self._question, row(self.positive, self.negative))
        controller.updated.connect(self._show)

    @property
    def _in_doubt(self) -> ReviewedImage | None:
        images = (each for each in self._controller.review.images if each.study.polarity != "known")
        return next((it for it in images if it.measurer and isinstance(it.measurer.refusal, PolarityNeededError)), None)

    def _show(self) -> None:
        self.widget.visible = (image := self._in_doubt) is not None
        if image is not None:
            self._question.text = _("Is dense tissue bright or dark in {name}?").format(name=image.volume.GetName())

    def _answer(self, polarity: Literal["positive", "negative"]) -> None:
        if (image := self._in_doubt) is None:
            return
        study = apply_source(image.study, Source((), polarity=polarity))
        if polarity == "positive":
            write_header(image.volume, study)
        else:
            self._controller.replace_study(
                image.volume, study, _("{name} inverted").format(name=image.volume.GetName())
            )
