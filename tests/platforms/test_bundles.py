"""Each bundle's real entry script, in its platform's folders."""

import json
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from support import IGNORES_DONE, Q_BODY, ROOT, bellmark, q_learning_file, quick_assignment, write

BODIES = {"right": Q_BODY, "wrong": IGNORES_DONE, "hanging": "    while True: pass\n"}
NO_LANDLOCK = [sys.executable, ROOT / "tests/without_landlock.py"]
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the platforms run Linux")
each_kind = pytest.mark.parametrize("kind", BODIES)


def run(*command, cwd, code=0, **env):
    env = os.environ | {"PATH": PATH, "PIP_NO_COMPILE": "0"} | {name: str(value) for name, value in env.items()}
    done = subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == code, done.stdout
    return done.stdout


def hand_in(folder, body):
    return write(folder, {"q_learning.py": q_learning_file(body)})


def assert_marks(kind, scores, wrong=7.5):
    assert scores == [{"right": 10, "wrong": wrong, "hanging": 0}[kind], 10]


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("bundles"), set()

    def get(name):
        if name not in made:
            options = "--assignment", quick_assignment(folder), "--arch", platform.machine()
            bellmark("bundle", name, "--to", folder / name, *options, code=0)
            made.add(name)
        return folder / name

    return get


@pytest.fixture(scope="module")
def gradescope(bundles, tmp_path_factory):
    root = tmp_path_factory.mktemp("autograder")
    with zipfile.ZipFile(bundles("gradescope")) as archive:
        assert not [name for name in archive.namelist() if "solutions" in name or "graders" in name]
        archive.extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    run("bash", root / "source/setup.sh", cwd="/")

    def grade(body, prefix=()):
        hand_in(root / "submission", body.replace("ROOT", str(root)))
        run(*prefix, "bash", "run_autograder", cwd=root)
        return json.loads((root / "results/results.json").read_text())

    return grade


@each_kind
def test_gradescope(gradescope, kind):
    report = gradescope(BODIES[kind])
    assert_marks(kind, scores := [test["score"] for test in report["tests"]])
    assert report["score"] == sum(scores)


def test_root_without_landlock_keeps_the_suite_and_results_from_students(gradescope):
    if os.geteuid():
        pytest.skip("needs root")
    body = """    import os, sqlite3, statistics, numpy.fft
    assert not os.access("ROOT/source/grader/suite.bin", os.R_OK)
    assert not os.access("ROOT/results/results.json", os.W_OK)
"""
    assert gradescope(body + Q_BODY, NO_LANDLOCK)["score"] == 20


@each_kind
def test_prairielearn(bundles, tmp_path, kind):
    shutil.copytree(bundles("prairielearn") / "tests", tmp_path / "tests")
    hand_in(tmp_path / "student", BODIES[kind])
    run(sys.executable, "-m", "venv", "--without-pip", "bare", cwd=tmp_path)
    run("sh", tmp_path / "tests/run.sh", cwd="/", PATH=f"{tmp_path}/bare/bin:{PATH}", PIP_NO_INDEX=1)
    report = json.loads((tmp_path / "results/results.json").read_text())
    assert_marks(kind, scores := [test["points"] for test in report["tests"]])
    assert report["score"] == pytest.approx(sum(scores) / 20)


def autolab_folder(bundles, folder, body):
    shutil.copy(bundles("autolab") / "autograde.tar", folder)
    shutil.copy(bundles("autolab") / "autograde-Makefile", folder / "Makefile")
    shutil.make_archive(folder / "handin", "tar", hand_in(folder / "work", body))
    shutil.rmtree(folder / "work")
    return folder


@each_kind
def test_autolab(bundles, tmp_path, kind):
    output = run("make", cwd=autolab_folder(bundles, tmp_path, BODIES[kind]), MAKELEVEL=0, MAKEFLAGS="")
    assert_marks(kind, list(json.loads(output.splitlines()[-1])["scores"].values()))


def autolab_scores(output):
    return json.loads(output.rstrip().splitlines()[-1])["scores"]


def make(folder, *prefix, **env):
    return run(*prefix, "make", cwd=folder, MAKELEVEL=0, MAKEFLAGS="", **env)


@pytest.mark.parametrize("form", ["zip", "gztar", "plain"])
def test_autolab_knows_a_hand_in_by_its_content(bundles, tmp_path, form):
    (autolab_folder(bundles, tmp_path, Q_BODY) / "handin.tar").unlink()
    work = hand_in(tmp_path / "work", Q_BODY)
    made = work / "q_learning.py" if form == "plain" else Path(shutil.make_archive(tmp_path / "x", form, work))
    made.rename(tmp_path / "handin.c")
    shutil.rmtree(work)
    assert autolab_scores(make(tmp_path)) == {"q_update": 10, "alpha_schedule": 10}


def test_autolab_says_what_it_records_in_an_image_without_python(bundles, tmp_path):
    (tools := tmp_path / ".tools").mkdir()
    for name in "make", "tar":
        (tools / name).symlink_to(shutil.which(name))
    last = make(autolab_folder(bundles, tmp_path, Q_BODY), PATH=tools).splitlines()[-1]
    assert "Autolab records 0" in last and "Dockerfile" in last
    assert f"FROM python:3.{sys.version_info[1]}-slim" in (bundles("autolab") / "Dockerfile").read_text()


# As root, this leaves an ordinary user's powers, and ownership of the test's files.
UNPRIVILEGED = [] if os.geteuid() else ["setpriv", "--bounding-set=-all"]


def test_without_landlock_or_root_marks_are_right_and_the_cases_stay_hidden(bundles, tmp_path):
    body = f"""    import os
    for path, mode in ("autograde.tar", "rb"), (".grader/suite.bin", "rb"), (".grader/bundle.json", "rb"), ("Makefile", "a"), ("saved", "w"):
        try:
            open(os.path.join({str(tmp_path)!r}, path), mode)
        except OSError:
            continue
        return None
"""
    output = make(autolab_folder(bundles, tmp_path, body + Q_BODY), *UNPRIVILEGED, *NO_LANDLOCK)
    assert autolab_scores(output) == {"q_update": 10, "alpha_schedule": 10}
    assert (tmp_path / "autograde.tar").stat().st_mode & 0o400


@pytest.mark.parametrize(
    "line",
    ["open('log.txt', 'w').close()", "import tempfile; tempfile.mkstemp()", "import sqlite3; sqlite3.connect('a.db')"],
)
def test_without_landlock_or_root_code_that_writes_a_file_gets_no_zero(bundles, tmp_path, line):
    output = make(autolab_folder(bundles, tmp_path, f"    {line}\n{Q_BODY}"), *UNPRIVILEGED, *NO_LANDLOCK)
    assert autolab_scores(output) == {"alpha_schedule": 10} and "blank" in output


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, which can read a locked file")
def test_no_isolation_gives_no_score(bundles, tmp_path):
    powerless = ["setpriv", "--bounding-set=-setuid,-setgid,-sys_chroot"]
    output = make(autolab_folder(bundles, tmp_path, Q_BODY), *powerless, *NO_LANDLOCK)
    assert "cannot be isolated" in output and "Autolab records 0" in output and '"scores"' not in output


@each_kind
def test_classroom50(bundles, tmp_path, kind):
    script = bundles("classroom50") / "autograder.py"
    run(sys.executable, script, cwd=hand_in(tmp_path, BODIES[kind]), CLASSROOM="ai")
    report = json.loads((tmp_path / "result.json").read_text())
    assert_marks(kind, scores := [test["score"] for test in report["tests"]], wrong=7)
    assert {type(score) for score in scores} == {int}
    assert (report["score"], report["classroom"]) == (sum(scores), "ai")


@each_kind
def test_github(bundles, tmp_path, kind):
    work = hand_in(shutil.copytree(bundles("github"), tmp_path / "work"), BODIES[kind])
    step = yaml.safe_load((work / ".github/workflows/bellmark.yml").read_text())["jobs"]["check"]["steps"][-1]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": work, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    output = run("bash", "-ec", step["run"], cwd=work, code=int(kind != "right"), **env)
    assert output.startswith("::stop-commands::")
    assert ("file=q_learning.py,line=" in output) == (kind != "right")
    assert "| `alpha_schedule` | passed | 10 / 10 |" in (tmp_path / "summary").read_text()


def test_hanging_work_fits_the_platforms_time(tmp_path):
    options = "--assignment", quick_assignment(tmp_path, seconds=600), "--time-limit", 600
    bellmark("bundle", "github", "--to", tmp_path / "work", *options, code=0)
    # With so small a share of a processor, the limits must be lowered to a second or two, however slow the start is.
    (base,) = (tmp_path / "work").rglob("platforms/base.py")
    base.write_text(base.read_text() + "Platform.processors = 0.01\n")
    work = hand_in(tmp_path / "work", BODIES["hanging"])
    output = run("python", ".github/bellmark/start.py", ".", cwd=work, code=1)
    assert "q_update: needs review, no mark" in output and "alpha_schedule: passed" in output


def test_running_out_of_a_lowered_memory_limit_is_no_mark(gradescope):
    report = gradescope("    bytearray(700 << 20)\n" + Q_BODY)
    hungry, other, incomplete = report["tests"]
    assert ("score" in hungry, other["score"], incomplete["visibility"]) == (False, 10, "hidden")
    assert report["score"] == 10 and "records 10 points, with nothing for q_update" in report["output"]


def test_gradescope_gets_a_score_and_a_reason_even_if_the_grader_cannot_start(bundles, tmp_path):
    with zipfile.ZipFile(bundles("gradescope")) as archive:
        archive.extractall(tmp_path / "source")
    run("bash", "source/run_autograder", cwd=tmp_path, code=127)
    report = json.loads((tmp_path / "results/results.json").read_text())
    assert report["score"] == 0 and "no mark" in report["output"] and report["tests"][0]["visibility"] == "hidden"


def rival_versions(folder):
    return write(folder, {"a<b.py": q_learning_file(Q_BODY), "c.py": q_learning_file(IGNORES_DONE)})


def test_classroom50_publishes_why_there_is_no_mark(bundles, tmp_path):
    run(sys.executable, bundles("classroom50") / "autograder.py", cwd=rival_versions(tmp_path))
    test = json.loads((tmp_path / "result.json").read_text())["tests"][0]
    assert (test["test-name"], test["passed"]) == ("q_update (no mark yet)", False) and "c.py" in test["message"]
    assert "That is not your mark" in (tmp_path / "release-body.md").read_text()


def prairielearn_results(bundles, folder):
    shutil.copytree(bundles("prairielearn") / "tests", folder / "tests")
    run("sh", folder / "tests/run.sh", cwd="/")
    return (folder / "results/results.json").read_text()


@pytest.mark.fast
def test_prairielearn_takes_any_files_and_gets_text_that_it_can_escape_itself(bundles, tmp_path):
    assert '<pl-file-upload optional-file-patterns="*">' in (bundles("prairielearn") / "question.html").read_text()
    rival_versions(tmp_path / "student")
    report = json.loads(prairielearn_results(bundles, tmp_path))
    assert not report["gradable"] and "a<b.py" in report["format_errors"][0]


def test_floods_and_null_bytes_leave_a_small_result_with_its_score(bundles, tmp_path):
    body = "    print('\\0\\ud800é'.encode(errors='replace').decode() * 10**5)\n    raise ValueError('\\0\\ud800' * 10**5)\n"
    hand_in(tmp_path / "student", body)
    text = prairielearn_results(bundles, tmp_path)
    assert len(text) < 100_000 and "\\u0000" not in text and json.loads(text)["score"] == 0.5
    (tmp_path / "autolab").mkdir()
    output = make(autolab_folder(bundles, tmp_path / "autolab", body))
    assert len(output) < 100_000 and autolab_scores(output) == {"q_update": 0, "alpha_schedule": 10}


def test_the_container_recipe_and_the_action(tmp_path):
    for line in (ROOT / "Dockerfile").read_text().splitlines():
        if line.startswith("COPY"):
            *sources, target = line.split()[1:]
            (tmp_path / "src").mkdir(exist_ok=True)
            run("cp", "-r", *sources, f"{tmp_path}{target}", cwd=ROOT)
    _, install, check = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    env = {"GITHUB_ACTION_PATH": tmp_path / "src", "RUNNER_TEMP": tmp_path, "ASSIGNMENT": quick_assignment(tmp_path)}
    hand_in(tmp_path / "class/s001", Q_BODY)
    run("bash", "-ec", install["run"], cwd=tmp_path, **env)
    run("bash", "-ec", check["run"], cwd=tmp_path, WORK="class/s001", JUNIT="a b.xml", **env)
    assert 'failures="0"' in (tmp_path / "a b.xml").read_text()
    run("sh", "src/container/wsl.sh", tmp_path / "bellmark", tmp_path / "link", cwd=tmp_path)
    run("./link", "grade", "class", "--out", "out", "--assignment", env["ASSIGNMENT"], cwd=tmp_path)
    assert json.loads((tmp_path / "out/results/s001.json").read_text())["score"] == 20
