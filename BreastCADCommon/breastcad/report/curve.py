"""A finding's enhancement over time, as an SVG chart."""

import numpy as np

from breastcad.findings import Finding
from breastcad.image import Array, Study
from breastcad.report.gauges import INK, TRACK
from breastcad.report.palette import segment_colour, to_hex
from breastcad.report.pictures import Picture
from breastcad.report.planes import FRAME

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, FRAME - 18, 14, FRAME - 46


def enhancement_curve(study: Study, finding: Finding) -> Picture:
    if study.times_s is None:
        times, axis_title = np.arange(len(finding.curve), dtype=float), "Phase"
    else:
        since = "injection" if study.timed_from_injection else "the first phase"
        times, axis_title = np.array(study.times_s), f"Seconds since {since}"
    time_ticks, percent_ticks = _ticks(times), _ticks(np.array([0, *finding.curve]))

    def x(time: float) -> str:
        return f"{np.interp(time, time_ticks[[0, -1]], [_LEFT, _RIGHT]):.1f}"

    def y(percent: float) -> str:
        return f"{np.interp(percent, percent_ticks[[0, -1]], [_BOTTOM, _TOP]):.1f}"

    colour = to_hex(segment_colour(finding))
    points = [(x(time), y(percent)) for time, percent in zip(times, finding.curve, strict=True)]
    shapes = [
        *(f'<path d="M{_LEFT} {y(tick)}H{_RIGHT}" stroke="{to_hex(TRACK)}" opacity="0.35"/>' for tick in percent_ticks),
        *(f'<text x="{_LEFT - 6}" y="{y(tick)}" dy="5" text-anchor="end">{tick:g}</text>' for tick in percent_ticks),
        *(f'<text x="{x(tick)}" y="{_BOTTOM + 19}">{tick:g}</text>' for tick in time_ticks),
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="{FRAME - 6}">{axis_title}</text>',
        f'<path d="M{" ".join(map(",".join, points))}" fill="none" stroke="{colour}" stroke-width="2.5"/>',
        *(f'<circle cx="{across}" cy="{down}" r="4" fill="{colour}"/>' for across, down in points),
    ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {FRAME} {FRAME}" font-family="sans-serif"'
        f' font-size="14" text-anchor="middle" fill="{to_hex(INK)}">{"".join(shapes)}</svg>'
    )
    return Picture(svg, "Mean enhancement, %")


def _ticks(values: Array) -> Array:
    """A few round whole numbers that span the values."""
    span = max(float(np.ptp(values)), 1)
    step = next(unit * 10**power for power in range(308) for unit in (1, 2, 5) if 5 * unit * 10**power >= span)
    first = np.floor(values.min() / step)
    return np.arange(first, max(np.ceil(values.max() / step), first + 1) + 1) * float(step)
