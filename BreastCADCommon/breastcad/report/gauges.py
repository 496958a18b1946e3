"""Small SVG graphics of a score and its reasons. They use no style sheet or text, so Qt can draw them too."""

from breastcad.findings import GroupRating, Score
from breastcad.report.palette import NOT_SUSPICIOUS, SUSPICIOUS, Colour, to_hex

INK: Colour = (28, 37, 48)
TRACK: Colour = (140, 150, 162)
SMALLEST_FULL_BAR = 2.0
"""In log-odds. Weak contributions look weak even when there is no strong one beside them."""

_PAD = 5


def rating_svg(group: GroupRating, width: int = 200, ink: Colour = INK) -> str:
    """The finding's rating from 0 to 100 as a pointer, over the benign cases' bar and, below it, the malignant's."""

    def place(rating: float) -> float:
        return _PAD + (width - 2 * _PAD) * rating / 100

    shapes = [_bar(place(0), place(100), 5, 17, TRACK, 0.12)]
    for top, colour, (p5, p25, _, p75, p95) in ((7, NOT_SUSPICIOUS, group.benign), (15, SUSPICIOUS, group.malignant)):
        shapes += [_bar(place(p5), place(p95), top, 5, colour, 0.3), _bar(place(p25), place(p75), top, 5, colour, 0.85)]
    return _svg(width, 24, [*shapes, _pointer(place(group.rating), 24, ink)])


def score_svg(score: Score, threshold: float, width: int = 200, ink: Colour = INK) -> str:
    """The score from 0 to 1 as a pointer, with its range, on a track that changes colour at the threshold."""
    start, cut, low, value, high, end = (
        _PAD + (width - 2 * _PAD) * share for share in (0, threshold, score.low, score.value, score.high, 1)
    )
    track = [_bar(start, cut, 7, 12, NOT_SUSPICIOUS, 0.4), _bar(cut, end, 7, 12, SUSPICIOUS, 0.4)]
    return _svg(width, 22, [*track, _bar(low, high, 11, 4, ink, 0.75), _pointer(value, 22, ink)])


def contribution_svg(log_odds: float, score: Score, width: int = 100) -> str:
    """A bar from the middle, to the right if towards malignant, on a scale that the score's groups share."""
    middle, full = width / 2, max(SMALLEST_FULL_BAR, *(abs(group.push) for group in score.groups))
    start, end = sorted([middle, middle * (1 + log_odds / full)])
    bar = _bar(start, end, 3, 8, SUSPICIOUS if log_odds > 0 else NOT_SUSPICIOUS, 0.85)
    return _svg(width, 14, [bar, _bar(middle - 0.5, middle + 0.5, 0, 14, TRACK, 1)])


def _bar(left: float, right: float, top: int, height: int, colour: Colour, opacity: float) -> str:
    return (
        f'<rect x="{left:.1f}" y="{top}" width="{max(right - left, 1):.1f}" height="{height}"'
        f' fill="{to_hex(colour)}" fill-opacity="{opacity}"/>'
    )


def _pointer(x: float, height: int, ink: Colour) -> str:
    return f'<path d="M{x - 4.5:.1f} 0h9l-3.5 6V{height}h-2V6z" fill="{to_hex(ink)}"/>'


def _svg(width: int, height: int, shapes: list[str]) -> str:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(shapes)}</svg>'
