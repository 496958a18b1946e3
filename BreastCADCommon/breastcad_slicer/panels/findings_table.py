"""The list of findings, in which the user chooses one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import qt

from breastcad.report.palette import Colour

MOST_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Row:
    key: str
    """What the panel knows the finding by, such as its segment's ID."""
    colour: Colour
    cells: tuple[str, ...]
    scores: tuple[str, ...]
    """The cells that a blind reader must not see."""


class FindingsTable:
    def __init__(self, on_select: Callable[[str], None]) -> None:
        """`on_select` hears of the user's choices only, not of `show`."""
        self._on_select = on_select
        self._plain_columns = 0
        self._blind = False
        self.rows: Sequence[Row] = ()
        self.widget = qt.QTableWidget()
        self.widget.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
        self.widget.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        self.widget.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        self.widget.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        self.widget.showGrid = False
        self.widget.wordWrap = False
        self.widget.verticalHeader().hide()
        self.widget.verticalHeader().defaultSectionSize = self.widget.fontMetrics().height() + 6
        self.widget.horizontalHeader().highlightSections = False
        self.widget.horizontalHeader().defaultAlignment = qt.Qt.AlignLeft | qt.Qt.AlignVCenter
        self.widget.horizontalHeader().stretchLastSection = True
        self.widget.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        self.widget.connect("itemSelectionChanged()", self._selected)
        self.widget.hide()

    def set_columns(self, titles: Sequence[str], score_titles: Sequence[str]) -> None:
        self._plain_columns = len(titles)
        self.widget.columnCount = len(titles) + len(score_titles)
        self.widget.setHorizontalHeaderLabels([*titles, *score_titles])
        self.set_blind(self._blind)

    def set_blind(self, blind: bool) -> None:
        self._blind = blind
        for place in range(self.widget.columnCount):
            self.widget.setColumnHidden(place, blind and place >= self._plain_columns)

    def show(self, rows: Sequence[Row], selected: str | None = None) -> None:
        self.rows = rows
        was_blocked = self.widget.blockSignals(True)
        self.widget.clearSelection()
        self.widget.rowCount = len(rows)
        for place, row in enumerate(rows):
            for column, text in enumerate((*row.cells, *row.scores)):
                self.widget.setItem(place, column, qt.QTableWidgetItem(text))
            self.widget.item(place, 0).setData(qt.Qt.DecorationRole, qt.QColor(*row.colour))
            if row.key == selected:
                self.widget.selectRow(place)
        self.widget.blockSignals(was_blocked)
        rows_height = min(len(rows), MOST_ROWS_SHOWN) * self.widget.verticalHeader().defaultSectionSize
        header_height = self.widget.horizontalHeader().sizeHint.height()
        self.widget.setFixedHeight(header_height + rows_height + 2 * self.widget.frameWidth)
        self.widget.visible = bool(rows)

    def _selected(self) -> None:
        for index in self.widget.selectionModel().selectedRows():
            self._on_select(self.rows[index.row()].key)
