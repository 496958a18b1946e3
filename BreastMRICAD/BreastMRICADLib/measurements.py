"""A finding's size, place and kinetics, in a few lines."""

import html
from collections.abc import Mapping

import qt
from slicer.i18n import tr as _

from breastcad import mri
from breastcad.mri.kinetics import CURVE_COLOURS
from breastcad.report.wording import capitalised, value_text
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import Widget, column, label, swatch

DIAMETERS = ("diameter_mm", "second_diameter_mm", "third_diameter_mm")
DISTANCES = ("nipple_distance_mm", "skin_distance_mm", "chest_wall_distance_mm")

Values = Mapping[str, float | str]


class MeasurementsView:
    def __init__(self, controller: AnyController) -> None:
        self._review = controller.review
        self.size = _line(*DIAMETERS, "volume_mm3", "quadrant", "depth", *DISTANCES)
        self.uptake = _line("pe_percent", "ser", "ftv_mm3")
        self.shares = _line(*(f"{name}_share" for name in CURVE_COLOURS), "worst_curve")
        self.shares.textFormat = qt.Qt.RichText
        self.unscored = label(_("The score ignores kinetics: weigh them yourself."))
        self.widget = column(self.size, self.uptake, self.shares, self.unscored)
        self.widget.layout().setSpacing(0)
        controller.updated.connect(self._show)

    def _show(self) -> None:
        finding, model = self._review.current, self._review.model
        values = {**finding.measurements, **finding.features} if finding else {}
        lines = {self.size: _size_and_place, self.uptake: _uptake, self.shares: _shares}
        for line, words in lines.items():
            line.text = words(values)
            line.visible = bool(line.text)
        self.unscored.visible = bool(self.uptake.text) and not any("kinetics" in v.groups for v in model.views.values())
        self.widget.visible = bool(values)


def place_text(values: Values) -> str:
    """Such as "L 2:00"."""
    clock = f"{values['clock']}:00" if "clock" in values else values.get("quadrant", "")
    return " ".join(str(part) for part in (values.get("side"), clock) if part)


def _line(*names: str) -> Widget:
    """Its tip gives the meaning of each of these quantities."""
    declared = {each.name: each for each in (*mri.MODALITY.features, *mri.MODALITY.measurements)}
    line = label()
    line.toolTip = "".join(
        f"<p><b>{html.escape(declared[name].title)}</b><br>{html.escape(declared[name].meaning)}</p>" for name in names
    )
    return line


def _size_and_place(values: Values) -> str:
    diameters = " \N{MULTIPLICATION SIGN} ".join(f"{values[name]:.0f}" for name in DIAMETERS if name in values)
    size = (
        _("{diameters} mm").format(diameters=diameters) if diameters else "",
        _volume(values["volume_mm3"]) if "volume_mm3" in values else "",
    )
    place = (
        str(values.get("quadrant", "")),
        _("{depth} third").format(depth=values["depth"]) if "depth" in values else "",
    )
    sentences = (", ".join(filter(None, parts)) for parts in (size, place, (_distances(values),)))
    return " ".join(f"{capitalised(sentence)}." for sentence in sentences if sentence)


def _distances(values: Values) -> str:
    if not all(name in values for name in DISTANCES):
        return ""
    return _("To nipple {0:.0f}, skin {1:.0f}, chest wall {2:.0f} mm").format(*map(values.get, DISTANCES))


def _uptake(values: Values) -> str:
    parts = (
        _("PE {0:.0f}%").format(values["pe_percent"]) if "pe_percent" in values else "",
        _("SER {0:.2f}").format(values["ser"]) if "ser" in values else "",
        _("functional volume {0}").format(_volume(values["ftv_mm3"])) if "ftv_mm3" in values else "",
    )
    return ", ".join(filter(None, parts))


def _shares(values: Values) -> str:
    """It is also the key to the colour map."""
    shares = [name for name in CURVE_COLOURS if f"{name}_share" in values]
    return " &nbsp;".join(
        f"{swatch(CURVE_COLOURS[name])}&nbsp;{values[f'{name}_share']:.0%}&nbsp;{name}" for name in shares
    )


def _volume(volume_mm3: float | str) -> str:
    return value_text(float(volume_mm3) / 1000, "cm³")
