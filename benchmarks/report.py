"""Times `report`, `export` and the opening of the report for a large class: python benchmarks/report.py [STUDENTS]

A small class is really graded, and its rows in the gradebook are then copied under other ids.
"""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

COPY = {
    "students": "json_set(json, '$.student', :id, '$.stem', :id, '$.entry.student', :id)",
    "marks": "json",
}


def bellmark(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "bellmark", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def main(count: int, scratch: Path) -> None:
    out, lms = scratch / "out", scratch / "lms.csv"
    bellmark("grade", Path(__file__).parents[1] / "examples/class", "--out", out)
    ids = [f"c{n:06}" for n in range(count)]
    with closing(sqlite3.connect(out / "gradebook.sqlite")) as database, database:
        for table, value in COPY.items():
            database.executemany(
                f"INSERT INTO {table} SELECT :id, {value} FROM {table} WHERE student = :model",
                ({"id": id_, "model": f"s00{n % 4 + 1}"} for n, id_ in enumerate(ids)),
            )
    lms.write_text("Username,core Points Grade\n" + "".join(f"#{id_},\n" for id_ in ids))
    print(f"report: {bellmark('report', out):.1f} s")
    seconds = bellmark("export", out, "--format", "brightspace", "--gradebook", lms, "--to", scratch / "upload.csv")
    print(f"export: {seconds:.1f} s")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto((out / "report/index.html").as_uri())
        page.locator("#rows a").first.wait_for()
        print(f"opening: {time.perf_counter() - start:.1f} s, {page.inner_text('#count')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 10_000, Path(folder))
