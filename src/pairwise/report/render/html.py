"""An outline as one HTML page that runs no script and loads nothing."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from pairwise.report.outline import Outline
from pairwise.report.render import charts, diffs
from pairwise.report.wording import count, short, visible


def render_html(outline: Outline) -> str:
    style = stylesheet()
    page = _template().render(
        outline=outline,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    return visible(page)


def render_fragment(outline: Outline) -> str:
    """For a notebook's cell: the styles reach nothing outside it, and the sections start folded."""
    nested = re.sub(r"(?m)^(\s*)(:root|html|body) \{", r"\1& {", stylesheet())
    template = _template().environment.get_template("fragment.html")
    return visible(template.render(outline=outline, style=Markup(nested)))


def stylesheet() -> str:
    return (
        files("pairwise.report.render").joinpath("templates/report.css").read_text(encoding="utf-8")
    )


def environment(*more: BaseLoader) -> Environment:
    """The report's macros, for its own template and for the service's pages."""
    made = Environment(
        loader=ChoiceLoader([*more, PackageLoader("pairwise.report.render")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(charts=charts, diff_view=diffs, count=count, short=short, zip=zip)
    made.filters["kind"] = lambda block: type(block).__name__
    return made


@cache
def _template() -> Template:
    return environment().get_template("report.html")
