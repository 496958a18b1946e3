"""When frames were taken. Each maker fills in other tags, and leaves the rest constant or empty."""

from collections.abc import Callable, Sequence

from breastcad.io.dicom.frames import Frame
from breastcad.io.header import since_first

Clock = Callable[[Frame], float | None]

_DAY_S = 86_400


def _time_of_day(reference: Frame, *keywords: str) -> Clock:
    """A clock that runs on through midnight: it reads within 12 hours of when `reference` was taken."""
    start = reference.tags.time_of_day_s("AcquisitionTime", "FrameAcquisitionDateTime", "ContentTime", *keywords) or 0

    def read(frame: Frame) -> float | None:
        time = frame.tags.time_of_day_s(*keywords)
        return None if time is None else start + (time - start + _DAY_S / 2) % _DAY_S - _DAY_S / 2

    return read


def _number(*keywords: str) -> Clock:
    return lambda frame: frame.tags.number(*keywords)


def _acquisition(reference: Frame) -> Clock:
    return _time_of_day(reference, "FrameAcquisitionDateTime", "AcquisitionTime", "AcquisitionDateTime")


def _trigger_s(frame: Frame) -> float:
    return (frame.tags.number("TriggerTime", "NominalCardiacTriggerDelayTime") or 0) / 1000


def ordering(frames: Sequence[Frame]) -> Callable[[Frame], tuple[float, ...]]:
    """A key that sorts frames by time, from the tags that all of them have."""
    position = _number("TemporalPositionIndex", "TemporalPositionIdentifier")
    times = [_acquisition(frames[0]), _trigger_s, _time_of_day(frames[0], "ContentTime")]
    counts = [_number("AcquisitionNumber"), _number("InstanceNumber"), lambda frame: frame.index]
    across_series = len({frame.tags.word("SeriesInstanceUID") for frame in frames}) > 1
    clocks = [*times, position, _number("SeriesNumber"), *counts] if across_series else [position, *times, *counts]
    readings = [[clock(frame) for frame in frames] for clock in clocks]
    complete = [reading for reading in readings if None not in reading]
    keys = {frame: tuple(reading[index] or 0 for reading in complete) for index, frame in enumerate(frames)}
    return keys.__getitem__


def phase_times(phases: Sequence[Sequence[Frame]]) -> tuple[tuple[float, ...] | None, bool]:
    """Each phase's start in seconds, and whether that is since the injection rather than since the first phase."""
    reference = phases[0][0]
    acquisition = _acquisition(reference)

    def triggered(frame: Frame) -> float | None:  # GE gives a series one acquisition time, and each phase a delay.
        time = acquisition(frame)
        return None if time is None else time + _trigger_s(frame)

    content, series = _time_of_day(reference, "ContentTime"), _time_of_day(reference, "SeriesTime")
    for clock in (acquisition, triggered, _trigger_s, content, series):
        readings = [[time for frame in (phase[0], phase[-1]) if (time := clock(frame)) is not None] for phase in phases]
        starts = [min(reading) for reading in readings if reading]
        if len(starts) == len(phases) and (times := since_first(starts)):
            injection = _time_of_day(reference, "ContrastBolusStartTime")(phases[-1][0])
            if clock is not _trigger_s and injection is not None and starts[0] <= injection < starts[-1]:
                return tuple(round(start - injection, 3) for start in starts), True
            return times, False
    return None, False
