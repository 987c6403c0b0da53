"""Writes a notebook's first cell, which carries the whole checker, so that the notebook works as a single file."""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from bellmark.intake.source import KIT_MARK
from bellmark.student.template import filled

# The cell's text until the checker is put into it.
SETUP = "from bellmark import check, hint"
# How JupyterLab and VS Code, Colab and Kaggle are told to fold a cell away.
FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form", "_kg_hide-input": True}
NOT_FOR_NOTEBOOKS = tuple(
    f"bellmark/{folder}/" for folder in ("cli", "gradebook", "intake/roster", "marking/cluster", "platforms")
)
# A larger kit is compressed with lzma, which packs far better but is missing from a few builds of Python.
MOST_WITH_ZLIB = 600_000
# Editors grow slow with a longer cell, and a script that is exported from the notebook must stay under 2 MB.
MOST_BYTES = 1_400_000


class Equipped(NamedTuple):
    """A notebook with its first cell filled in."""

    notebook: bytes
    # If not, the checker was too large to fit, and the notebook needs the rest of the handout beside it.
    works_alone: bool


def equipped(name: str, notebook: bytes, kit: Mapping[str, bytes], requirements: list[str]) -> Equipped:
    """Put the checker into the cell that imports `check`. `kit` has the files of the handout's hidden folder."""
    document = json.loads(notebook)
    cell = next(filter(_imports_check, document["cells"]), None)
    if not cell:
        return Equipped(notebook, works_alone=True)
    files = {path: content for path, content in kit.items() if not path.startswith(NOT_FOR_NOTEBOOKS)}
    files["notebook.json"] = json.dumps({"name": name, "requirements": requirements}).encode()
    codec, packed = _packed(files)
    works_alone = len(packed) <= MOST_BYTES
    if not works_alone:
        codec, packed = _packed({path: files[path] for path in ("notebook.json", "bellmark/student/unpack.py")})
    source = filled("setup_cell.py", codec=codec, kit=KIT_MARK + base64.b64encode(packed).decode())
    cell |= {"source": source.rstrip().splitlines(keepends=True), "metadata": FOLDED}
    return Equipped((json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode(), works_alone)


def _imports_check(cell: dict[str, Any]) -> bool:
    last_line = "".join(cell["source"]).rstrip().rpartition("\n")[2]
    return cell["cell_type"] == "code" and last_line.startswith("from bellmark import check")


def _packed(files: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Zip files and compress the zip as a whole, which is far smaller. Give the codec's module and the bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content)
    packed = zlib.compress(buffer.getvalue(), 9)
    is_hopeless = len(packed) > 10 * MOST_BYTES
    if len(packed) <= MOST_WITH_ZLIB or is_hopeless:
        return "zlib", packed
    import lzma

    return "lzma", lzma.compress(buffer.getvalue())
