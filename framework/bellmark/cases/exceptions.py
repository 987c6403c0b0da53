"""Exceptions as data."""

import os
import traceback

from bellmark.cases.case import Frame, Raised

MOST_FRAMES = 6


def describe(error: BaseException, folder: str) -> Raised:
    """Turn an exception into data. Of its traceback, only the lines of files in `folder` are kept."""
    places = [
        (frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1, "<module>"))
    frames = [
        Frame(file.removeprefix(folder + os.sep).replace(os.sep, "/"), line or 1, function)
        for file, line, function in dict.fromkeys(places)
        if folder and file.startswith(folder + os.sep)
    ]
    try:
        message = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        message = ""
    message = message.replace(folder + os.sep, "") if folder else message
    kinds = [kind.__name__ for kind in type(error).__mro__]
    return Raised(kinds, message[:500].encode(errors="replace").decode(), frames[-MOST_FRAMES:])
