"""The upload for the LMS, after a preview of what it changes, and the other files to take away."""

from io import BytesIO
from pathlib import Path

from flask import Blueprint, Response, abort, request, send_file

from bellmark.app import uploads, web
from bellmark.errors import InputError
from bellmark.files import zipped
from bellmark.gradebook import store
from bellmark.gradebook.escaping import FileNames
from bellmark.gradebook.marks import ClassMarks
from bellmark.gradebook.typed import MOST_POINTS, amount
from bellmark.reports.exports import EXPORTERS, Exporter, ExportJob
from bellmark.reports.exports.job import make_export
from bellmark.reports.html import student_page

pages = Blueprint("export", __name__)
ROWS = 200


def _pages(job: ExportJob) -> bytes:
    with store.reading(job.marks.folder) as book:
        made = {s.stem: student_page(job.marks, s, book.submission(s.student)) for s in job.marks.students}
    return zipped({f"{stem}.html": page.encode() for stem, page in made.items()})


FORMATS = {exporter.name: exporter for exporter in [*EXPORTERS, Exporter("pages", _pages)]}
ENDINGS = {"junit": ".xml", "pages": ".zip", "canvas-feedback": ".zip", "moodle-feedback": ".zip"}


@pages.get("/export")
def export() -> str:
    marks = web.bench().marks()
    known = _last_lms_file()
    lmss = [name for name, exporter in FORMATS.items() if exporter.fills_gradebook]
    left_out = len(marks.students) - len(web.in_section(marks).students)
    return web.page("export.html", marks, known=known, lmss=lmss, left_out=left_out)


@pages.post("/export")
def receive() -> Response:
    uploads.allow(uploads.MOST_FOR_A_TABLE)
    if files := uploads.given("gradebook"):
        path: Path | None = uploads.save(files[:1], uploads.new_folder(web.bench().folder, "lms"))[0]
    else:
        path = _last_lms_file()
    if not path:
        raise InputError("Choose the gradebook file that you downloaded from the LMS.")
    return web.go(web.address("/export/preview", format=request.form["format"], file=path.parent.name))


@pages.get("/export/preview")
def preview() -> str:
    marks = web.bench().marks()
    exporter, job, refusal = _exporter(), _job(marks), ""
    try:
        _make(exporter, job)
    except InputError as error:
        refusal = str(error)
    rows = web.sliced(sorted(job.filled, key=lambda grade: not grade.is_change), ROWS)
    changes = sum(grade.is_change for grade in job.filled)
    return web.page("preview.html", marks, exporter=exporter, job=job, refusal=refusal, rows=rows, changes=changes)


@pages.get("/export/download")
def download() -> Response:
    marks = web.bench().marks()
    if request.args.get("seen", marks.revision, int) != marks.revision:
        raise InputError("Marks have changed since the preview was made. Go back, reload it, and look again.")
    exporter, job = _exporter(), _job(marks)
    content = _make(exporter, job)
    return send_file(BytesIO(content), "application/octet-stream", as_attachment=True, download_name=job.to.name)


def _exporter() -> Exporter:
    return FORMATS.get(request.args["format"]) or abort(404, "There is no such format.")


def _job(marks: ClassMarks) -> ExportJob:
    args, gradebook = request.args, None
    if "file" in args:
        known = {path.parent.name: path for path in (marks.folder / uploads.FOLDER).glob("*/*") if path.is_file()}
        gradebook = known.get(args["file"]) or abort(404, "That file is gone. Choose it again.")
    stem = FileNames().new("-".join(f"{marks.name} {args.get('section', '')} {args['format']}".split()))
    to = Path(stem.partition("~")[0] + ENDINGS.get(args["format"], ".csv"))
    job = ExportJob(marks, to, gradebook, args.get("column") or None, partial="partial" in args)
    if section := args.get("section"):
        job.keep_to_section(section)
    return job


def _last_lms_file() -> Path | None:
    """Give the gradebook file that was uploaded last, or else the roster, which is often one."""
    return uploads.latest(web.bench().folder, "lms") or uploads.latest(web.bench().folder, "roster")


def _make(exporter: Exporter, job: ExportJob) -> bytes:
    if typed := request.args.get("out_of", "").strip():
        job.out_of = amount(typed, "Out of", MOST_POINTS)
    content = make_export(exporter, job)
    if isinstance(content, bytes):
        return content
    job.to = job.to.with_suffix(".zip")
    return zipped(dict(content))
