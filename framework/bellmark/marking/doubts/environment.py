"""Recognises errors that the grading machine caused, in code that may well work on the student's own computer."""

import importlib.machinery
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from bellmark.cases.case import Raised
from bellmark.exercise.allowed import POPULAR_PACKAGES, is_allowed
from bellmark.marking.doubts import elsewhere
from bellmark.marking.doubts.causes import costly_errors, imported_modules
from bellmark.marking.doubts.evidence import Evidence
from bellmark.sandbox.names import is_mentioned, unwritable
from bellmark.text import one_line

NO_MODULE = re.compile(r"No module named '([\w.]+)'")
NO_IMPORT = re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'")
NO_ATTRIBUTE = re.compile(r"'(?P<owner>[\w.]+)' (?:object )?has no attribute '(?P<name>\w+)'")
NO_NAME = re.compile(r"name '(\w+)' is not defined")
NO_KEYWORD = re.compile(r"unexpected keyword|invalid keyword|takes no keyword")
REMOVED = re.compile(r"(was|has been) (removed|deprecated) (in|from)|was a deprecated alias")
# EPERM, EACCES, EXDEV, EMFILE, ENOTTY, EFBIG, EROFS and ENOSYS, and the failures of looking up a host.
DENIED = re.compile(r"\[Errno (1|13|18|24|25|27|30|38|-[23])\]|can't start new thread|unable to open database file")
NO_FILE = re.compile(r"""No such file(?: or directory)?:? b?(['"])(?P<quoted>.+?)\1|^(?P<bare>.+) not found\.$""")
SYSTEM_FOLDERS = re.compile(r"/(tmp|var|dev|proc|sys|etc|usr|bin)(/|$)")
ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
# A line of code that writes a file.
WRITES = re.compile(r"""["'][wa][bt+]*["']|\.(save|write_|to_csv)|mkdir|makedirs""")
# The messages with which libraries report that the machine lacks a locale, a screen, a program or downloaded data.
LACKING = re.compile(
    r"unsupported locale setting|unknown encoding: (?i:mbcs|ansi|oem)|no display name|Rebuild the library with"
    r"|nltk\.download|Do you need to install|latex could not be found|Can't find model"
)

# A hidden case's error may reveal its input, so this is said in place of the particular reason.
HIDDEN = (
    "On a hidden case the code needed something that the grading machine denies or lacks. "
    "Staff: read the code for what that may be, and mark it by hand."
)


def doubt(evidence: Evidence) -> str | None:
    """Say why the failure may be the environment's, and what to do about it."""
    for error in _distinct([*evidence.raised, *costly_errors(evidence)]):
        if reason := _reason(error, evidence):
            return reason
    if any(_reason(error, evidence) for error in _distinct(evidence.hidden_raised)):
        return HIDDEN
    return _unwritable_file(evidence)


def forbidden_package(evidence: Evidence) -> str | None:
    """Name the package whose import cost marks, because the assignment does not allow it."""
    for error in [*evidence.raised, *costly_errors(evidence), *evidence.hidden_raised]:
        name = _missing_module(error).partition(".")[0]
        if not name or is_allowed(name, evidence.packages):
            continue
        if _is_imported(name, evidence) and _is_package(name):
            return name
    return None


def _unwritable_file(evidence: Evidence) -> str | None:
    """Report a file that the code may need, and whose name this file system cannot hold."""
    files, home = evidence.submission.files, evidence.submission.home(evidence.exercise)
    for name in sorted(unwritable(files)):
        if name == home or is_mentioned(name, files):
            return (
                f"The code may need {one_line(name)}, but this system cannot hold a file of that name beside the "
                "others. Rename it. Staff: grade on Linux, or mark it by hand."
            )
    return None


def _distinct(errors: Iterable[Raised]) -> list[Raised]:
    return list({(error.kind, error.message): error for error in errors}.values())


def _reason(error: Raised, evidence: Evidence) -> str | None:
    """Say how the grading machine may have caused one error, or give None if it did not."""
    if "ImportError" in error.kinds and (reason := _import_reason(error, evidence)):
        return reason
    if "OSError" in error.kinds and (path := _missing_path(error)):
        return _path_reason(path, error, evidence)
    if DENIED.search(error.message):
        return (
            "The sandbox denied the code something that it may get elsewhere, such as a file outside its folder, "
            "a new process or the network. Staff: mark it by hand, or ask for a version that does without."
        )
    if name := _name_from_elsewhere(error, evidence):
        return _other_python(name)
    if LACKING.search(error.message) or "TclError" in error.kinds:
        return (
            "The code needs something that the grading machine lacks, such as a screen, a locale or part of a package. "
            "Staff: mark it by hand."
        )
    if "UnicodeDecodeError" in error.kinds and _reads_windows_text(error, evidence):
        return (
            "The code reads a data file that is not UTF-8, which may work on Windows. "
            "Staff: save that file as UTF-8 and grade again, or mark it by hand."
        )
    return None


def _other_python(name: str) -> str:
    return (
        f"The code uses {name}, which the grading machine (Python {sys.version_info.major}.{sys.version_info.minor}) "
        "lacks, but another version or system has. Staff: grade with that version, or mark it by hand."
    )


def _import_reason(error: Raised, evidence: Evidence) -> str | None:
    """Say how the grading machine may have caused an ImportError."""
    module = _missing_module(error)
    top = module.partition(".")[0]
    if module in elsewhere.MODULES:
        return _other_python(module)
    if module and not is_allowed(top, evidence.packages) and (file := _own_module(module, evidence)):
        return (
            f"The code imports {module}, which was not found, though {file} was handed in. "
            "Staff: put that file where the import looks and grade again, or mark it by hand."
        )
    if module:
        # The student asked for none of it. Each part is tried, since a relative import has only the last parts.
        is_a_library_fault = not any(_is_imported(part, evidence) for part in module.split("."))
    else:
        is_a_library_fault = not re.search("cannot import name|relative import", error.message)
    if is_a_library_fault:
        return (
            "A library that the code may use needs something that is not installed or not allowed. "
            "Staff: install it, add it to the assignment's `packages`, and grade again."
        )
    return None


def _missing_module(error: Raised) -> str:
    """Give the name of the module that an error says was not found, or else an empty text."""
    found = NO_MODULE.match(error.message)
    return found[1] if found and "ImportError" in error.kinds else ""


def _is_imported(name: str, evidence: Evidence) -> bool:
    """Say whether the student's code imports a module, by a statement or through `import_module`."""
    quoted = re.compile(rb"""(import_module|__import__)\(\s*['"]%b['".]""" % name.encode())
    return name in imported_modules(evidence) or any(map(quoted.search, evidence.submission.files.values()))


def _is_package(name: str) -> bool:
    """Say whether a name is that of a well-known or installed package, and so is no misspelling."""
    if name in POPULAR_PACKAGES:
        return True
    installed = [folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))]
    return importlib.machinery.PathFinder.find_spec(name, installed) is not None


def _own_module(module: str, evidence: Evidence) -> str | None:
    """Give the student's file or folder of that name, in any folder and letter case."""
    name = module.rpartition(".")[2].casefold()
    for file in evidence.submission.files:
        if file.endswith(".py") and name in PurePosixPath(file.casefold().removesuffix(".py")).parts:
            return file
    return None


def _missing_path(error: Raised) -> str:
    """Give the path that an error says was not found, with forward slashes, or else an empty text."""
    found = NO_FILE.search(error.message)
    return re.sub(r"\\+", "/", found["quoted"] or found["bare"]) if found else ""


def _path_reason(path: str, error: Raised, evidence: Evidence) -> str | None:
    """Say how the grading machine may have caused a file to be missing."""
    name, submission = PurePosixPath(path).name.casefold(), evidence.submission
    for file in submission.left_out:
        if file.casefold() == name:
            return (
                f"The code opens {file}, which was handed in but left out for its size or kind. Staff: mark it by hand."
            )
    for file in submission.files:
        if name in PurePosixPath(file.casefold()).parts:
            return (
                f"The code opens a path that does not exist here, though {file} was handed in. "
                "Staff: correct the path and grade again, or mark it by hand."
            )
    writes_to_own_computer = ABSOLUTE.match(path) and WRITES.search(_failing_line(error, evidence))
    if writes_to_own_computer or SYSTEM_FOLDERS.match(path):
        return "The code opens a file outside its own folder, which the sandbox hides. Staff: mark it by hand."
    return None


def _name_from_elsewhere(error: Raised, evidence: Evidence) -> str | None:
    """Give the name that an error is about, if another version or system has it."""
    if found := NO_IMPORT.search(error.message) or NO_ATTRIBUTE.search(error.message):
        owner, name = found["owner"], found["name"]
        for known_as in owner, owner.rpartition(".")[2]:
            if name in elsewhere.ATTRIBUTES.get(known_as, ()) and not _defines(f"class {known_as}", evidence):
                return f"{owner}.{name}"
    if "AttributeError" in error.kinds and REMOVED.search(error.message):
        return "a name that its library has dropped"
    if found := NO_NAME.search(error.message):
        for owner in _star_imports(evidence):
            if found[1] in elsewhere.ATTRIBUTES.get(owner, ()):
                return f"{owner}.{found[1]}"
    if "TypeError" in error.kinds and NO_KEYWORD.search(error.message):
        return _keyword_from_elsewhere(error, evidence)
    return None


def _keyword_from_elsewhere(error: Raised, evidence: Evidence) -> str | None:
    """Give the keyword argument that a TypeError is about, if another version has it."""
    # The message may name neither the function nor the keyword, so the failing line is searched too.
    text = f"{error.message} {_failing_line(error, evidence)}"
    for function, keywords in elsewhere.KEYWORDS.items():
        if re.search(rf"\b{function}\(", text) and not _defines(f"def {function}", evidence):
            for keyword in sorted(keywords):
                if re.search(rf"\b{keyword}('|\s*=)", text):
                    return f"{function}({keyword}=...)"
    return None


def _reads_windows_text(error: Raised, evidence: Evidence) -> bool:
    """Say whether the code read a file with the default encoding, and some file of the work is not UTF-8."""
    is_default_encoding = "'utf-8' codec" in error.message and "utf" not in _failing_line(error, evidence).lower()
    return is_default_encoding and not all(map(_is_utf8, evidence.submission.files.values()))


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _failing_line(error: Raised, evidence: Evidence) -> str:
    if not error.frames:
        return ""
    frame = error.frames[-1]
    lines = evidence.submission.files.get(frame.file, b"").splitlines()
    return b"".join(lines[frame.line - 1 : frame.line]).decode(errors="replace")


def _star_imports(evidence: Evidence) -> Iterator[str]:
    """Give the modules whose names the code may use without a prefix."""
    yield "builtins"
    for code in evidence.submission.files.values():
        yield from (name.decode() for name in re.findall(rb"from +([\w.]+) +import +\*", code))


def _defines(header: str, evidence: Evidence) -> bool:
    """Say whether any of the student's files has a header such as `def glob`."""
    pattern = re.compile(rb"\b%b\b" % re.escape(header.encode()))
    return any(map(pattern.search, evidence.submission.files.values()))
