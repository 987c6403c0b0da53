"""The files that each page assumes its reader has. A page that is not listed starts in an empty folder."""

import shutil
import socket

from classroom import Classroom
from docs.reader import BIN
from downloads import zipped
from support import ROOT, write

EXAMPLES = ROOT / "examples"


def files_in(folder):
    return {file.relative_to(folder).as_posix(): file.read_text(encoding="utf-8") for file in folder.glob("*/*.py")}


def blackboard(files):
    """Zip files named STUDENT/FILE as Blackboard would."""
    return zipped({"HW1_" + path.replace("/", "_attempt_2027-02-03-18-04-00_"): text for path, text in files.items()})


CLASS = files_in(EXAMPLES / "hw1/class")


def clone(reader):
    """Copy what a clone has, with the tests' own environment in place of the .venv that make would install."""
    shutil.copytree(EXAMPLES, reader.home / "examples")
    for name in "Makefile", "pyproject.toml", "constraints.txt":
        shutil.copy(ROOT / name, reader.home)
    write(reader.home, {".venv/.installed": ""})
    (reader.home / ".venv/bin").symlink_to(BIN)


def assignment(reader):
    shutil.copy(EXAMPLES / "hw1/hw1.py", reader.home)


def started_handout(reader):
    reader.run("bellmark handout hw1 --assignment hw1.py")
    write(reader.home, {"hw1/hw1.py": CLASS["s002/hw1.py"]})


def download(reader):
    assignment(reader)
    shutil.copy(EXAMPLES / "hw1/canvas.csv", reader.home)
    write(reader.home, {"submissions.zip": blackboard(CLASS)})


def damaged_work_and_its_fix(reader):
    files = dict(CLASS)
    work = files.pop("s003/hw1.py")
    files["s003/hw1.zip"] = zipped({"hw1.py": work})[:-40]
    write(reader.home, {"submissions.zip": blackboard(files), "fixed/s003/hw1.py": work})


def gradebook(reader):
    download(reader)
    reader.run("bellmark grade submissions.zip --out marks --assignment hw1.py --roster canvas.csv --marks-only")


def second_marking(reader):
    write(reader.home, {"second-marking.csv": "student,window_sums\ns003,9\n"})


def term(reader):
    for folder in "week1", "week2":
        shutil.copytree(reader.home / "marks", reader.home / folder)


def nbgrader_course(reader):
    shutil.copytree(EXAMPLES / "nbgrader/source", reader.home / "source")
    shutil.copytree(EXAMPLES / "nbgrader/source/ps1", reader.home / "submitted/s001")


def otter_course(reader):
    notebook = (EXAMPLES / "otter/hw1.ipynb").read_bytes()
    write(reader.home, {"hw1.ipynb": notebook, "submissions/s001.ipynb": notebook})


def installed_formats(reader):
    """Write the metadata of an installed package whose entry point names our_formats.py, which the page fills in."""
    metadata = {"METADATA": "Name: ours\nVersion: 1\n", "entry_points.txt": "[bellmark]\nours = our_formats\n"}
    write(reader.home / "ours-1.dist-info", metadata)
    write(reader.home, {"our_formats.py": ""})
    reader.env["PYTHONPATH"] = str(reader.home)


def dashed_names(reader):
    work = (EXAMPLES / "class/s001/q_learning.py").read_bytes()
    write(reader.home / "download", {"s001--q_learning.py": work, "s002--q_learning.py": work})


def own_port_and_keys(reader):
    with socket.create_server(("127.0.0.1", 0)) as free:
        reader.stand_ins = {"8786": str(free.getsockname()[1]), "/etc/bellmark": str(reader.home)}


def finished_work(reader):
    for name in "mdp.py", "approximate_q.py", "probability.py":
        write(reader.home / "my_work", {name: (ROOT / "solutions/bellmark_solutions" / name).read_bytes()})


def plugin_with_a_picture(reader):
    """Write a plugin whose grader names the picture that the page then adds."""
    room = Classroom(reader.home)
    room.edit("tiny/graders.py", "import solutions", "import pictures, solutions")
    room.edit("tiny/graders.py", "Grader(solutions.size)", "Grader(solutions.size, picture=pictures.graph)")
    shutil.copy(reader.home / "tiny/solutions.py", reader.home / "my_work/sums.py")


FURNITURE = {
    "README.md": [clone],
    "docs/cluster.md": [download, own_port_and_keys],
    "docs/container.md": [download],
    "docs/course/pacman.md": [finished_work],
    "docs/course/pictures.md": [finished_work, plugin_with_a_picture],
    "docs/deadlines.md": [gradebook, term],
    "docs/exports.md": [gradebook],
    "docs/from-nbgrader.md": [nbgrader_course],
    "docs/from-otter.md": [otter_course],
    "docs/grading-a-class.md": [download, damaged_work_and_its_fix],
    "docs/handouts.md": [assignment],
    "docs/installing.md": [clone],
    "docs/kinds-of-exercise.md": [clone],
    "docs/own-tests.md": [nbgrader_course],
    "docs/platforms.md": [assignment],
    "docs/plugins.md": [clone, gradebook, dashed_names, installed_formats],
    "docs/reference.md": [clone],
    "docs/report.md": [gradebook],
    "docs/reviewing.md": [gradebook, second_marking],
    "docs/students.md": [assignment, started_handout],
}
