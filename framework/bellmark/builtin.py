"""The framework's own judges, layouts and export formats, provided like any plugin's."""

from collections.abc import Iterable
from typing import Any

from bellmark import hookimpl


@hookimpl
def bellmark_judges() -> Iterable[Any]:
    from bellmark import Alike, AnyOrder, Chain, Close, OneOf, Sampled

    return Close, OneOf, AnyOrder, Alike, Sampled, Chain


@hookimpl
def bellmark_layouts() -> Iterable[Any]:
    from bellmark.intake.layouts import LAYOUTS

    return LAYOUTS


@hookimpl
def bellmark_exporters() -> Iterable[Any]:
    from bellmark.reports.exports import EXPORTERS

    return EXPORTERS
