"""Self-contained HTML pages. Every report extends templates/base.html, and users' text is escaped throughout."""

from functools import cache
from pathlib import Path

import jinja2

from breastcad import DISCLAIMER
from breastcad.report import gauges, palette, wording
from breastcad.report.record import versions


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(versions=versions(), **values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=jinja2.FileSystemBytecodeCache(),  # Compiling takes longer than a small analysis.
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"disclaimer": DISCLAIMER, "gauges": gauges, "palette": palette, "wording": wording}
    environment.filters |= {"hex": palette.to_hex, "value": wording.value_text, "sentence": wording.capitalised}
    return environment
