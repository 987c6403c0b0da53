"""A running `bellmark serve`, and a browser that fails a test if a page runs or loads what it should not."""

import contextlib
import json
import shutil
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request

import pytest
from playwright.sync_api import sync_playwright


class Server:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        self.origin, _, self.key = self.address.partition("/?key=")
        self.cookie = f"bellmark-key-{self.origin.rpartition(':')[2]}={self.key}"

    def request(self, path, data=None, **headers):
        """Send a request, and return the status, the text and the headers. A header given as None is left out."""
        headers = {"Cookie": self.cookie, "Origin": self.origin if data is not None else None} | headers
        body = urllib.parse.urlencode(data, doseq=True).encode() if isinstance(data, dict) else data
        sent = {name.replace("_", "-"): value for name, value in headers.items() if value}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(urllib.request.Request(self.origin + path, body, sent), timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read().decode(errors="replace"), response.headers

    def post(self, path, status=200, **data):
        got, text, _ = self.request(path, data)
        assert got == status, text
        return json.loads(text)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0


@contextlib.contextmanager
def serving(folder, cwd=None):
    command = [sys.executable, "-m", "bellmark", "serve", str(folder), "--no-browser"]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextlib.contextmanager
def visiting(browser, server, **options):
    context, faults = browser.new_context(**options), []
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message or dialog.type), dialog.accept()))
    page.on("response", lambda response: response.status < 500 or faults.append(response.url))
    page.on("request", lambda sent: sent.url.startswith((server.origin, "data:", "chrome")) or faults.append(sent.url))
    page.goto(server.address)
    yield page
    context.close()
    assert not faults


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()
