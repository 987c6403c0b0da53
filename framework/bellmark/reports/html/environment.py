"""What every page's template can use, in the static report and in the workbench."""

from datetime import datetime
from functools import lru_cache, partial
from urllib.parse import quote

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bellmark.gradebook.lateness import local_time
from bellmark.gradebook.records import Policy
from bellmark.gradebook.views import SIGNATURE
from bellmark.reports.html import prose
from bellmark.text import clean, counted, number


def environment(*first: BaseLoader) -> Environment:
    """Make the templates' environment. A template of a `first` loader replaces the report's of that name."""
    templates = Environment(
        loader=ChoiceLoader([*first, PackageLoader("bellmark.reports.html")]),
        autoescape=lambda name: not (name or "").endswith(".txt"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_without_control_characters,
    )
    templates.filters |= {
        "points": lru_cache(4096)(partial(number, places=2, none="–")),
        "exact": number,
        "url": lru_cache(4096)(partial(quote, safe="")),
        "counted": counted,
        "when": when,
        "feedback": prose.feedback,
        "sentences": prose.sentences,
    }
    templates.globals["signature"] = Markup(SIGNATURE)
    return templates


def _without_control_characters(value: object) -> object:
    """Clean each text that a template prints. Markup has been cleaned by whatever made it."""
    return clean(value) if type(value) is str and not value.isprintable() else value


def when(moment: datetime, policy: Policy) -> str:
    """Write a time in the deadline's zone or, where there is none, as it was recorded."""
    shown = local_time(policy, moment) if policy.zone else moment
    return f"{shown:%a} {shown.day} {shown:%b %Y, %H:%M} {shown.tzname() or ''}".strip()
