"""grades.csv and results/, which are made from the gradebook and can always be made again."""

import msgspec

from bellmark.files import write_whole
from bellmark.gradebook.escaping import Cell, csv_text
from bellmark.gradebook.marks import ClassMarks, class_marks
from bellmark.gradebook.store import GRADES, RESULTS, Gradebook, checksum


def publish(book: Gradebook) -> ClassMarks:
    marks, results = class_marks(book), book.folder / RESULTS
    names = [exercise.name for exercise in marks.counted]
    rows: list[list[Cell]] = [[s.student, s.total, *(s.marks[name] for name in names)] for s in marks.students]
    path, table = book.folder / GRADES, csv_text([["student", "total", *names], *rows]).encode()
    if marks.is_edited and path.read_bytes() != table:
        kept = path.replace(path.with_stem(f"grades-edited-{checksum(path.read_bytes()):08x}"))
        marks.warnings.append(
            f"{GRADES} was edited by hand, and is kept as {kept}. To change a mark: bellmark override"
        )
    write_whole(path, table)
    book.put_setting("published", checksum(table))
    for stem in book.setting("removed", list[str]) or []:
        (results / f"{stem}.json").unlink(missing_ok=True)
    for student in marks.students:
        scores = {name: student.marks[name] for name in names}
        final = {
            "score": student.total,
            "max_score": marks.max_score,
            "late_penalty": student.penalty,
            "exercises": scores,
        }
        content = msgspec.json.encode(msgspec.structs.asdict(student.result) | {"final": final})
        write_whole(results / f"{student.stem}.json", msgspec.json.format(content) + b"\n")
    return marks
