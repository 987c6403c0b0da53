"""Chooses the files to hand in: those that hold an answer, and what they use."""

from pathlib import Path

from bellmark.errors import InputError
from bellmark.exercise.suite import Suite
from bellmark.intake.gather import CODE, MAX_DATA, MAX_NOTEBOOK
from bellmark.intake.nodes import Unreadable
from bellmark.intake.originals import MAX_FILE, OTHER, WRITTEN
from bellmark.intake.source import decode
from bellmark.intake.submission import Submission
from bellmark.student.folder import files_in, used_by
from bellmark.student.workspace import KIT, folder_of


def files_to_pack(suite: Suite, path: Path, work: Submission) -> dict[str, bytes]:
    """Give the files to hand in, as they are on disk. They are found by content, since reading may rename them."""
    if work.doubts:
        raise InputError("\n".join(["Nothing was packed.", *dict.fromkeys(work.doubts.values())]))
    used = {file: content for exercise in suite.exercises for file, content in used_by(exercise, work).items()}
    notebooks = {cells[0][1].rpartition(", cell ")[0] for file, cells in work.cells.items() if file in used}
    folder, chosen = folder_of(path), {}
    for file in files_in(path):
        name = file.relative_to(folder).as_posix()
        if _is_supplied(folder, name) or file.stat().st_size > (MAX_NOTEBOOK if CODE.search(name) else MAX_DATA):
            continue
        content = file.read_bytes()
        is_unused_copy = name in work.files and name not in used
        is_used = not is_unused_copy and any(form in used.values() for form in _forms_of(content))
        writes_files = file.suffix == ".ipynb" and b"%%writefile" in content
        if is_used or file.name in notebooks or writes_files:
            chosen[name] = content
    if not chosen:
        raise InputError(
            f"Nothing of the assignment {suite.name} lies unpacked in {path.resolve()}, so no zip was made. "
            "If you work in a notebook on Colab or Kaggle, download that notebook, and hand it in as it is."
        )
    return chosen | _written_answers(suite, path) if suite.by_hand else chosen


def _written_answers(suite: Suite, path: Path) -> dict[str, bytes]:
    """Give the student's own documents and pictures, which may answer a part that is marked by hand."""
    handed_out = {"README.md", "requirements.txt", *suite.files, *suite.test_files}
    files = {file.relative_to(folder_of(path)).as_posix(): file for file in files_in(path)}
    documents = [name for name in files if WRITTEN.search(name) or OTHER.search(name)]
    own = [name for name in documents if name not in handed_out and files[name].stat().st_size <= MAX_FILE]
    return {name: files[name].read_bytes() for name in own}


def _forms_of(content: bytes) -> list[bytes]:
    """Give the forms that a file may have in a submission: as it is, and decoded as code."""
    try:
        return [content, decode(content).encode(errors="replace")]
    except Unreadable:
        return [content]


def _is_supplied(folder: Path, name: str) -> bool:
    """Say whether a file is the handout's stand-in for a package that the graders have themselves."""
    return (folder / KIT / name).exists() or (name.endswith(".py") and (folder / KIT / name[:-3]).is_dir())
