"""Ordinary use of the standard library and of allowed packages works, in each way that Bellmark isolates it."""

import json
import os
import sys
import textwrap

import pytest

from courses import Course, statuses
from support import Q_BODY, ROOT, bellmark, q_learning_file, write

WITHOUT_LANDLOCK = sys.executable, ROOT / "tests/without_landlock.py"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="the fallback is for root")
each_sandbox = pytest.mark.parametrize(
    "prefix", [(), pytest.param(WITHOUT_LANDLOCK, marks=as_root)], ids=["landlock", "root without landlock"]
)

DATA = {"data/One.txt": "1\n", "Two.txt": "2\n", "Lib/tools/helper.py": "one = 1\n"}
STANDARD = {
    "thread pool": "from multiprocessing.pool import ThreadPool\nwith ThreadPool(2) as pool: assert pool.map(abs, [-1]) == [1]",
    "dummy pool": "from multiprocessing.dummy import Pool\npool = Pool(); pool.map(abs, [1]); pool.close(); pool.join()",
    "locks": "import multiprocessing as mp\nlock = mp.RLock()\nwith lock, lock, mp.Lock(): assert not mp.Semaphore(0).acquire(False)",
    "queue": "import multiprocessing as mp\nline = mp.Queue(); line.put(1); assert line.get() == 1; assert not mp.Event().wait(0.001)",
    "executor": "from concurrent.futures import ThreadPoolExecutor\nwith ThreadPoolExecutor(os.cpu_count()) as pool: pool.submit(abs, 1).result()",
    "temporary files": "import tempfile\nwith tempfile.TemporaryDirectory(), tempfile.NamedTemporaryFile(), tempfile.TemporaryFile(): pass",
    "exit": "help(len)\nfor leave in exit, quit:\n    try: leave()\n    except SystemExit: pass",
    "time zones": "import zoneinfo; zoneinfo.ZoneInfo('Europe/Berlin'); assert 'Asia/Tokyo' in zoneinfo.available_timezones()",
    "hashing": "import hashlib, hmac, ssl; hashlib.pbkdf2_hmac('sha256', b'', b'', 1); hashlib.new('md5')",
    "system": "import getpass, platform, pathlib, uuid; getpass.getuser(), os.getlogin(), platform.platform(), pathlib.Path.home(), uuid.uuid1()",
    "media types": "import mimetypes; assert mimetypes.guess_type('a.png')[0] == 'image/png'",
    "archives": "import shutil, bz2, lzma; shutil.copytree('data', 'copy'); shutil.make_archive('a', 'gztar', 'copy'); shutil.rmtree('copy')",
    "stores": "import shelve, sqlite3\nwith shelve.open('shelf') as shelf: shelf['a'] = 1",
    "touching": "from pathlib import Path; Path('new').touch(); Path('new').rename('data\\\\new'); assert 'new' in os.listdir('data')",
    "locale": "import locale; locale.setlocale(locale.LC_ALL, '')",
    "backslash": r"assert open('data\\One.txt').read() == open(os.getcwd() + '\\data\\One.txt').read() == '1\n'",
    "letter case": r"assert open('two.txt').read() == '2\n' and os.path.isfile('DATA/one.TXT') and not os.path.exists('three.txt')",
    "pathlib": r"from pathlib import Path; assert (Path(__file__).parent / 'Data\\one.txt').read_text() == '1\n'",
    "listing": r"import glob; assert len(glob.glob('.\\data\\*.txt')) == len(os.listdir('Data\\')) == 1",
    "numpy's reader": r"assert np.loadtxt('data\\one.txt') == 1",
    "writing": r"os.makedirs('out\\a'); open('out\\a\\b.txt', 'w').close(); assert os.listdir('out/a') == ['b.txt']",
    "appending": r"open('two.txt', 'a').write('3'); assert open('Two.txt').read() == '2\n3'",
    "two files by case": "open('two.txt', 'w').write('x'); assert (open('two.txt').read(), open('Two.txt').read()) == ('x', '2\\n')",
    "import path": r"sys.path.append('lib\\tools'); import helper",
}  # fmt: skip
PACKAGES = {
    "kmeans": "from sklearn.cluster import KMeans; KMeans(2, n_init=1).fit(np.eye(4))",
    "jobs": "from sklearn.ensemble import RandomForestClassifier as Forest\nfor jobs in 2, -1: Forest(2, n_jobs=jobs).fit(np.eye(4), [0, 1, 0, 1])",
    "cross validation": "from sklearn import datasets, model_selection, neighbors\nmodel_selection.cross_val_score(neighbors.KNeighborsClassifier(), *datasets.load_iris(return_X_y=True), n_jobs=-1)",
    "scipy": "from scipy import fft, optimize, stats; optimize.minimize(np.square, 1), stats.norm.rvs(), fft.fft([1, 2], workers=2)",
    "pandas": r"import pandas as pd; pd.read_csv('data\\one.txt', header=None).plot(); pd.Timestamp('2027-01-01', tz='Asia/Tokyo')",
    "matplotlib": "import matplotlib.pyplot as plt; plt.title('$x^2$', fontname='Arial'); plt.savefig('a.png'); plt.savefig('a.pdf'); plt.show()",
    "pillow": "from PIL import Image, ImageDraw; image = Image.new('RGB', (9, 9)); ImageDraw.Draw(image).text((0, 0), 'a'); image.save('a.jpg'); Image.open('a.jpg').load()",
    "versions": "from importlib.metadata import version; version('scikit-learn'), version('Pillow')",
}  # fmt: skip


def once(code):
    """A right answer that runs `code` in its first call."""
    body = f"    if not RAN:\n{textwrap.indent(code, ' ' * 8)}\n        RAN.append(True)\n{Q_BODY}"
    return q_learning_file(body, "import os, sys\nRAN = []")


def failures(folder, uses, packages="", **options):
    """Grade one student for each use, and give the feedback of those who did not pass."""
    for name, code in uses.items():
        write(folder / "class" / name, DATA | {"q_learning.py": once(code)})
    write(folder, {"hw.yaml": f"exercises: [q_update]\npackages: [{packages}]\n"})
    done = bellmark("grade", folder / "class", "--out", folder / "out", "--assignment", folder / "hw.yaml", **options)
    loaded = [json.loads(path.read_text()) for path in (folder / "out/results").glob("*.json")]
    assert len(loaded) == len(uses), done.stderr
    results = {result["student"]: result["exercises"][0] for result in loaded}
    return {name: result["feedback"] for name, result in results.items() if result["status"] != "passed"}


@each_sandbox
def test_the_standard_library_works(prefix, tmp_path):
    assert failures(tmp_path, STANDARD, prefix=prefix) == {}


@each_sandbox
def test_allowed_packages_work(prefix, tmp_path):
    assert failures(tmp_path, PACKAGES, "sklearn, pandas, matplotlib.pyplot, PIL", prefix=prefix) == {}


def test_an_optional_part_that_is_not_allowed_goes_to_a_person(tmp_path):
    feedback = failures(tmp_path, {"a": "import pandas; pandas.DataFrame([1]).to_markdown()", "b": "pass"}, "pandas")
    assert "add it to the assignment's `packages`" in feedback["a"]


@each_sandbox
def test_a_package_gets_the_libraries_that_its_record_lists(prefix, tmp_path):
    """Pillow's are in a folder named for its distribution. Another distribution's stay out of reach."""
    other = "import PIL\ntry: open(PIL.__path__[0] + '/../pytest/__init__.py')\nexcept OSError: pass\nelse: 1 / 0"
    assert failures(tmp_path, {"pillow": PACKAGES["pillow"], "other": other}, "PIL", prefix=prefix) == {}


WORLDS = """
from importlib.resources import files
from pathlib import Path

HERE = Path(__file__).parent

def read():
    maps = [path.read_text() for path in (HERE / "maps").iterdir()]
    return (HERE / "rate.tsv").read_text(), files(__package__).joinpath("rate.tsv").read_text(), *maps

def read_named_secrets():
    return (HERE / "solutions.py").read_text()
"""


@each_sandbox
def test_a_plugins_module_reads_the_data_that_it_names_and_no_secret(prefix, tmp_path):
    bellmark("new", tmp_path / "my_course", code=0)
    plugin = write(
        tmp_path / "my_course/my_course", {"worlds.py": WORLDS, "rate.tsv": "1", "maps/a": "2", "key.tsv": "3"}
    )
    write(plugin, {"my_course.yaml": (plugin / "my_course.yaml").read_text() + "packages: [my_course.worlds]\n"})
    lines = {
        "named": "assert worlds.read() == ('1', '1', '2')",
        "not named": "(worlds.HERE / 'key.tsv').read_text()",
        "secret": "worlds.read_named_secrets()",
    }
    for name, line in lines.items():
        text = f"import statistics\nfrom my_course import worlds\ndef median(values):\n    {line}\n    return statistics.median(values)\n"
        write(tmp_path / "class" / name, {"averages.py": text})
    bellmark(
        "grade", tmp_path / "class", "--out", tmp_path / "out", "--assignment", plugin / "my_course.yaml", prefix=prefix
    )
    passed = {path.stem for path in (tmp_path / "out/results").iterdir() if '"passed"' in path.read_text()}
    assert passed == {"named"}


@pytest.mark.torch
def test_an_exercise_on_tensors_is_marked(tmp_path):
    pytest.importorskip("torch")
    stub = 'def slope(x):\n    """To do."""\n    raise NotImplementedError\n'
    right = "import torch\ndef slope(x):\n    return torch.func.grad(lambda x: (x**2).sum())(x)\n"
    graders = "import torch\ngraded('slope', call(torch.tensor([1.0, 2.5])), call(torch.ones(2, 3)))"
    course = Course(tmp_path, "slope", stub, right, graders, "packages: [torch]")
    works = {"autograd": right, "by hand": "def slope(x): return 2 * x", "wrong": "def slope(x): return x"}
    assert statuses(course.grade(works), "slope") == {"autograd": "passed", "by hand": "passed", "wrong": "failed"}
