"""What many tests share: running the real command, and writing submissions."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Seconds. Only a test that has already failed waits this long, even on a very busy machine.
PATIENCE = 300
CORE = ["q_update", "alpha_schedule", "feature_update", "marginalize", "bayes_posterior", "gibbs_sample"]

Q_HEAD = "def q_update(q, state, action, reward, next_state, alpha, gamma, done):\n"
Q_BODY = "    return (1 - alpha) * q[state, action] + alpha * (reward + (0 if done else gamma * max(q[next_state])))\n"
IGNORES_DONE = "    return (1 - alpha) * q[state, action] + alpha * (reward + gamma * max(q[next_state]))\n"
ALPHA = "def alpha_schedule(visits):\n    return 1 / (1 + visits)\n"


def bellmark(*args, cwd=None, env=None, code=None, timeout=PATIENCE, prefix=()):
    """Run the command, after the words of `prefix` if any. With `code`, also assert its exit code."""
    command = [*prefix, sys.executable, "-m", "bellmark", *map(str, args)]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, encoding="utf-8", timeout=timeout
    )
    assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def check(path, *args, **options):
    """Run `bellmark check`, and return each exercise's result by name."""
    done = bellmark("check", path, "--json", *args, **options)
    assert done.stdout, done.stderr
    return {exercise["name"]: exercise for exercise in json.loads(done.stdout)["exercises"]}


def q_learning_file(body=Q_BODY, top=""):
    """Return a q_learning.py in which q_update has this `body`, below the lines `top`. Its alpha_schedule is right."""
    return f"import numpy as np\n{top}\n\n{Q_HEAD}{body}\n\n{ALPHA}"


def right_files(**changes):
    """Return right answers for the four files of `core`. A keyword such as q_learning="..." replaces one."""
    files = {path.name: path.read_text() for path in sorted((ROOT / "examples/class/s001").glob("*.py"))}
    return files | {f"{name}.py": text for name, text in changes.items()}


def write(folder, files):
    """Write {relative path: text or bytes} into a folder, and return the folder."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def without_search(name="core"):
    """Copy a built-in assignment so that `check` looks for no faulty line, and return the copy's path.

    On code that no small edit can fix, that search costs many times as much as the marking. The path is the same all
    session, so the cases are built once.
    """
    copy = Path(os.environ["XDG_CACHE_HOME"], "without-search", f"{name}.yaml")
    if not copy.exists():
        original = ROOT / "exercises/bellmark_exercises/assignments" / copy.name
        write(copy.parent, {copy.name: original.read_text() + "reveal: nothing\n"})
    return copy


def quick_assignment(folder, *names, seconds=1, more=""):
    """Write an assignment with a short time limit, by default of q_update and alpha_schedule, and return its path."""
    listed = ", ".join(names or CORE[:2])
    write(folder, {"quick.yaml": f"exercises: [{listed}]\nlimits: {{seconds: {seconds}}}\n{more}"})
    return Path(folder, "quick.yaml")


def install_plugin(folder, name, module):
    """Write what pip would leave of a plugin whose hooks are in `module`. Return the variables that make it found."""
    metadata = {"METADATA": f"Name: {name}\nVersion: 1\n", "entry_points.txt": f"[bellmark]\n{module} = {module}\n"}
    write(Path(folder, f"{name}-1.dist-info"), metadata)
    return {"PYTHONPATH": str(folder)}


def wait_until(condition, seconds=PATIENCE):
    """Wait until `condition()` is true."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"It did not happen in {seconds} seconds."
        time.sleep(0.02)
