"""The list of findings, in which the user chooses one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import qt
from slicer.i18n import tr as _

from breastcad.findings import Finding
from breastcad.report.palette import Colour, segment_colour
from breastcad_slicer.panels.controller import AnyController
from breastcad_slicer.panels.widgets import silenced

MOST_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Column:
    title: str
    cell: Callable[[Finding], str]
    tip: str = ""


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    colour: Colour
    is_measured: bool


def score_text(finding: Finding) -> str:
    return f"{finding.score.value:.2f}" if finding.score else _("none")


def number_text(name: str, pattern: str) -> Callable[[Finding], str]:
    """The cell of a measurement."""
    return lambda finding: pattern.format(finding.measurements[name]) if name in finding.measurements else ""


class FindingsTable:
    """A column that is empty in every row is hidden. A row is greyed while its image is being measured again."""

    def __init__(
        self,
        controller: AnyController,
        columns: Sequence[Column],
        is_listed: Callable[[Finding], bool] = lambda _finding: True,
    ) -> None:
        """The chosen finding is always listed."""
        self._controller, self._columns, self._is_listed = controller, columns, is_listed
        self.keys: list[str] = []
        self._rows: list[_Row] = []
        self.widget = qt.QTableWidget(0, len(columns))
        self.widget.setHorizontalHeaderLabels([column.title for column in columns])
        for place, column in enumerate(columns):
            self.widget.horizontalHeaderItem(place).setToolTip(column.tip and f"<p>{column.tip}</p>")
        self.widget.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
        self.widget.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        self.widget.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.widget.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        self.widget.showGrid = self.widget.wordWrap = False
        self.widget.verticalHeader().hide()
        self.widget.verticalHeader().defaultSectionSize = qt.QFontMetrics(self.widget.font).height() + 6
        self.widget.horizontalHeader().highlightSections = False
        self.widget.horizontalHeader().defaultAlignment = qt.Qt.AlignLeft | qt.Qt.AlignVCenter
        self.widget.horizontalHeader().stretchLastSection = True
        self.widget.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        # The first is for the keyboard, and the second for a click on the row that is chosen already.
        for signal in ("itemSelectionChanged()", "cellClicked(int,int)"):
            self.widget.connect(signal, controller.action(self._chosen))
        controller.updated.connect(self._show)

    def _show(self) -> None:
        review, table = self._controller.review, self.widget
        selected = review.selected
        listed = [each for key, each in review.findings.items() if key == selected or self._is_listed(each)]
        self.keys = [each.id for each in listed]
        measured = {
            key for it in review.images if listed and it.is_measured(review.model) for key in it.annotation.findings
        }
        rows = [
            _Row([it.cell(each) for it in self._columns], segment_colour(each), each.id in measured) for each in listed
        ]
        with silenced(table):
            if rows != self._rows:
                self._fill(rows)
            table.clearSelection() if selected is None else table.selectRow(self.keys.index(selected))
        rows_height = min(len(listed), MOST_ROWS_SHOWN) * table.verticalHeader().defaultSectionSize
        table.setFixedHeight(table.horizontalHeader().sizeHint.height() + rows_height + 2 * table.frameWidth)
        table.visible = bool(listed)

    def _fill(self, rows: list[_Row]) -> None:
        table, self._rows = self.widget, rows
        table.rowCount = len(rows)
        grey = qt.QBrush(table.palette.color(qt.QPalette.Disabled, qt.QPalette.Text))
        for number, row in enumerate(rows):
            items = [qt.QTableWidgetItem(text) for text in row.cells]
            items[0].setData(qt.Qt.DecorationRole, qt.QColor(*row.colour))
            for place, item in enumerate(items):
                if not row.is_measured:
                    item.setForeground(grey)
                table.setItem(number, place, item)
        for place in range(table.columnCount):
            table.setColumnHidden(place, not any(row.cells[place] for row in rows))

    def _chosen(self) -> None:
        for index in self.widget.selectionModel().selectedRows():
            self._controller.choose(self.keys[index.row()])
