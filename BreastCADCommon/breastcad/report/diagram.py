"""Where each lesion lies, on the outline of each breast from the front and from the side, as SVG."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import escape

from breastcad.image import Array
from breastcad.imaging.anatomy import DEPTH_THIRDS, SECTORS
from breastcad.report.dictation import Impression
from breastcad.report.gauges import INK, TRACK
from breastcad.report.labels import spread_out
from breastcad.report.palette import to_hex
from breastcad.report.wording import SIDES

_RADIUS, _DOT = 62, 10
_FRONT_Y, _SIDE_Y = 98, 228
_COLUMN = 170


def lesion_diagram(lesions: Sequence[Impression]) -> str:
    """Empty if no lesion has a place. It is seen facing the patient, so her right breast is on the left."""
    placed = [lesion for lesion in lesions if {"clock", "quadrant", "depth"} & lesion.place.keys()]
    sides = ["R", "L"] if any("side" in lesion.place for lesion in placed) else [""]
    shapes = []
    for column, side in enumerate(sides):
        own = [lesion for lesion in placed if lesion.place.get("side", "") == side]
        shapes += _breast(_COLUMN * (column + 0.5), side, own)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_COLUMN * len(sides)} 296" font-family="sans-serif"'
        f' font-size="11" text-anchor="middle" fill="{to_hex(INK)}">'
    )
    return f"{opening}{''.join(shapes)}</svg>" if placed else ""


def _breast(x: float, side: str, lesions: Sequence[Impression]) -> list[str]:
    r, forwards = _RADIUS, -1 if side == "R" else 1
    wall, third = x - forwards * r, forwards * 2 * r / 3
    lines = (
        f"M{x - r} {_FRONT_Y}h{2 * r}M{x} {_FRONT_Y - r}v{2 * r}"
        f"M{wall} {_SIDE_Y - 46}a{2 * r} 46 0 0 {int(forwards > 0)} 0 92z"
        f"M{wall + third} {_SIDE_Y - 43}v86M{wall + 2 * third} {_SIDE_Y - 34}v68"
    )
    hours = ((hour, _on_clock(x, hour, r + 9)) for hour in (12, 3, 6, 9))
    shapes = [
        f'<g fill="none" stroke="{to_hex(TRACK)}"><circle cx="{x}" cy="{_FRONT_Y}" r="{r}"/><path d="{lines}"/></g>',
        f'<g fill="{to_hex(TRACK)}"><circle cx="{x}" cy="{_FRONT_Y}" r="4"/>'
        f'<circle cx="{x + forwards * r}" cy="{_SIDE_Y}" r="4"/></g>',
        f'<text x="{x}" y="13" font-size="13" font-weight="bold">{SIDES.get(side, "")}</text>',
        *(f'<text x="{across:.0f}" y="{down + 4:.0f}">{hour}</text>' for hour, (across, down) in hours),
        f'<text x="{x}" y="290">Depth, from the side</text>',
    ]
    front = {each: _from_front(x, each) for each in lesions if {"clock", "quadrant"} & each.place.keys()}
    deep = {
        each: (
            wall + third * (2.5 - DEPTH_THIRDS.index(str(each.place["depth"]))),
            _SIDE_Y + (front[each][1] - _FRONT_Y if each in front else 0) / 2,
        )
        for each in lesions
        if "depth" in each.place
    }
    for places in (front, deep):
        apart = spread_out(np.reshape(list(places.values()), (-1, 2)), np.full((len(places), 2), 2 * _DOT))
        shapes += map(_dot, places, apart)
    return shapes


def _from_front(x: float, lesion: Impression) -> tuple[float, float]:
    if "clock" in lesion.place:
        return _on_clock(x, float(lesion.place["clock"]), 0.6 * _RADIUS)
    outwards, upwards = 0.42 * _RADIUS * np.array(SECTORS[str(lesion.place["quadrant"])])
    return x + (-outwards if lesion.place.get("side") == "R" else outwards), _FRONT_Y - upwards


def _on_clock(x: float, hour: float, radius: float) -> tuple[float, float]:
    return x + radius * math.sin(hour * math.tau / 12), _FRONT_Y - radius * math.cos(hour * math.tau / 12)


def _dot(lesion: Impression, place: Array) -> str:
    x, y = place
    return (
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{_DOT}" fill="{to_hex(lesion.lead.colour)}" stroke="#fff"/>'
        f'<text x="{x:.0f}" y="{y + 4:.0f}" fill="#fff" font-weight="bold">{escape(lesion.lead.tag[:3])}</text>'
    )
