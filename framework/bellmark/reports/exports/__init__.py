"""The formats of `bellmark export`."""

from typing import Any

EXPORTERS: list[Any] = []
