"""One reader's way through a reader study. Each answer is saved at once, so a session may end at any time."""

import glob
from dataclasses import replace
from pathlib import Path

from breastcad.cases import Case
from breastcad.cohort.annotations import reader_names
from breastcad.cohort.readings import Opinion, PairedReading, read_readings, reading_order, subjects, write_readings
from breastcad.errors import InputError
from breastcad.io import read_cases, require_free_file


def readings_beside(table: Path) -> list[Path]:
    """The files that sessions on this cases table have written."""
    return sorted(table.parent.glob(f"{glob.escape(table.stem)}-readings-*.csv"))


class ReadingSession:
    def __init__(self, table: Path, reader: str, model: str, *, has_views: bool, seed: int = 0) -> None:
        """`model` names the model that gives the aid."""
        self.reader, slug = reader_names(reader)
        self.path, self.model = table.with_name(f"{table.stem}-readings-{slug}.csv"), model
        require_free_file(self.path, overwrite=True)
        self._rows = subjects(read_cases(table), has_views=has_views)
        self._saved = {each.subject.key: each for each in read_readings(self.path)} if self.path.exists() else {}
        for earlier in self._saved.values():
            if earlier.aided and earlier.model != model:
                raise InputError(f'{self.reader} has been aided by the model "{earlier.model}"; choose that to go on.')
            self.reader = earlier.reader  # "ab" resumes as "AB".
        order = reading_order(self._rows, slug, seed)
        self._waiting = [each for each in order if each.key not in self._saved or not self._saved[each.key].aided]
        self.total = len(order)

    @property
    def place(self) -> int:
        """Of the case in hand, from 1."""
        return self.total - len(self._waiting) + 1

    @property
    def done(self) -> int:
        return sum(each.aided is not None for each in self._saved.values())

    @property
    def is_finished(self) -> bool:
        return not self._waiting

    @property
    def cases(self) -> list[Case]:
        """The rows of the case in hand."""
        return self._rows[self._waiting[0]]

    @property
    def unaided(self) -> Opinion | None:
        """The first answer to the case in hand. Only once there is one may the aid be shown."""
        reading = self._saved.get(self._waiting[0].key)
        return reading.unaided if reading else None

    def answer(self, opinion: Opinion) -> None:
        """The unaided answer, or after it the aided one. If it cannot be saved, nothing changes."""
        subject = self._waiting[0]
        first = self._saved.get(subject.key)
        reading = (
            replace(first, aided=opinion, model=self.model) if first else PairedReading(self.reader, subject, opinion)
        )
        saved = self._saved | {subject.key: reading}
        write_readings(self.path, list(saved.values()))
        self._saved = saved
        if first:
            self.skip()

    def skip(self) -> None:
        """Go on to the next case. One that was left unfinished comes again in the next session."""
        del self._waiting[0]
