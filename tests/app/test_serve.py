"""Who may use the workbench, what it will not run, and what two people at once cannot lose."""

import json
import re
import socket
import time

import psutil
import pytest
from playwright.sync_api import expect

from bellmark.gradebook import store
from bellmark.gradebook.marks import read_marks
from classroom import RIGHT
from serving import visiting
from support import wait_until, write

PAGES = [
    "/", "/queue", "/groups", "/group?tag=size:keeps-sign", "/mark", "/mark/essay", "/mark/size", "/students",
    "/students/ann", "/students/bob", "/students/cat", "/students/bob/feedback", "/policy", "/export", "/history",
    "/term", "/grade",
]  # fmt: skip
MARK = {"student": "bob", "exercise": "size", "points": "5"}


def seen(server):
    return re.search(r'data-seen="(\d+)"', server.request("/")[1])[1]


def mark_of(room, student, exercise):
    return next(each.marks[exercise] for each in read_marks(room.out).students if each.student == student)


@pytest.mark.fast
def test_it_listens_on_loopback_only_and_wants_its_key(server, room):
    connections = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in connections if each.status == "LISTEN"} == {"127.0.0.1"}
    for path in *PAGES, "/static/app.js", "/nowhere", "/?key=", "/?key=wrong", "/?key=%C3%A9":
        status, text, _ = server.request(path, Cookie=None)
        assert status == 403 and "sums" not in text
    status, _, headers = server.request(f"/?key={server.key}", Cookie=None)
    assert status == 200 and all(part in headers["Set-Cookie"] for part in (server.cookie, "HttpOnly", "Strict"))

    # These only name other places in a header. Each request goes to this server.
    refused = [
        {"Cookie": None},
        {"Cookie": f"{server.cookie}x"},
        {"Origin": None},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Sec_Fetch_Site": "same-site"},
    ]
    assert [server.request("/marks", MARK, **headers)[0] for headers in refused] == [403] * len(refused)
    assert server.request(f"/?key={server.key}", Host="other.example")[0] == 403
    assert server.request("/marks?student=bob&exercise=size&points=5")[0] == 405
    assert mark_of(room, "bob", "size") == 3
    assert server.post("/marks", **MARK, next="//other.example/")["go"].startswith("/?")
    assert mark_of(room, "bob", "size") == 5


def test_nothing_of_a_students_runs_or_loads_even_without_the_browsers_policy(server, browser, room):
    server.post("/marks", **MARK, comment="<script>alert(8)</script>", reason="<img src=/unasked>")
    with visiting(browser, server, bypass_csp=True) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        for path in PAGES:
            assert page.goto(server.origin + path).ok
            assert page.locator("script").count() <= 1
            assert not page.locator("svg, [onerror], [href^=javascript], .written :is(form, style, iframe)").count()
        page.goto(f"{server.origin}/students/ann")
        expect(page.locator(".written strong")).to_have_text("stable")
        expect(page.locator(".written mfrac")).to_be_visible()
        expect(page.locator(".written td")).to_have_text("a frame")
        assert page.locator(".output img[src]").evaluate_all("all => all.map(img => img.naturalWidth)") == [1, 9]
        page.goto(f"{server.origin}/students/bob")
        downloads = page.locator("a[download]").all()
        assert downloads
        for link in downloads:
            headers = server.request(link.get_attribute("href"))[2]
            assert headers.get_content_type() == "application/octet-stream"
            assert "default-src 'none'" in headers["Content-Security-Policy"]
        server.stop()
        room.run("report", "out")
        assert not [url for url in asked if "unasked" in url]
    assert "<mfrac>" in (room.out / "report/students/ann.html").read_text()
    assert 'src="data:image/png' in (room.out / "report/students/cat.html").read_text()


def test_the_second_marker_is_told_of_a_clash_and_keeps_what_was_typed(server, browser, room):
    with visiting(browser, server) as page:
        page.goto(f"{server.origin}/mark/essay")
        page.get_by_label("Comment").fill("A long comment")
        room.run("override", "out", "ann", "essay", "4", "--reason", "why", "--author", "Bea")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("alert")).to_contain_text("Bea changed this after you opened it. Gave Ann Ash (ann) 4")
        assert mark_of(room, "ann", "essay") == 4
        page.keyboard.press("Control+Enter")
        expect(page.locator("header")).to_contain_text("2 of 3")
    ann = read_marks(room.out).students[0]
    assert (ann.marks["essay"], ann.comment_on("essay"), len(ann.history)) == (10, "A long comment", 2)


def test_commenting_across_the_class_leaves_the_automatic_marks_in_force(server, browser, room):
    with visiting(browser, server) as page:
        page.goto(f"{server.origin}/mark/size")
        page.get_by_label("Comment the student").fill("Neat")
        page.keyboard.press("Control+Enter")
        expect(page.locator("header")).to_contain_text("2 of 3")
    ann = read_marks(room.out).students[0]
    assert ann.comment_on("size") == "Neat" and not ann.overrides


def test_only_changes_to_the_same_thing_clash(server, room):
    before = seen(server)
    server.post("/marks", **MARK, seen=before)
    server.post("/marks", **MARK | {"student": "cat"}, seen=before)
    server.post("/marks", **MARK | {"exercise": "essay"}, seen=before)
    server.post("/marks", 409, **MARK | {"student": ["ann", "bob"]}, seen=before)
    assert mark_of(room, "ann", "size") == 6
    deadline = {"deadline": "2027-02-03T23:59", "zone": "UTC", "grace": "", "late_penalty": "", "max_penalty": ""}
    server.post("/policy/deadline", **deadline, seen=before)
    server.post("/policy/deadline", 409, **deadline | {"deadline": "", "grace": "5"}, seen=before)
    assert read_marks(room.out).policy.deadline


def test_a_marker_during_a_regrade_loses_nothing(server, room):
    before = seen(server)
    with store.writing(room.out):
        assert "Another run" in server.post("/marks", 409, **MARK, seen=before)["error"]
        assert server.request("/students")[0] == 200
    room.hand_in({"bob": RIGHT})
    room.grade()
    assert "graded again after you opened it" in server.post("/marks", 409, **MARK, seen=before)["error"]
    assert "6 of 6" in server.request("/students/bob")[1]


def test_marks_can_be_given_while_faulty_lines_are_looked_for(server, room):
    room.edit("sums.yaml", "seconds: 1", "seconds: 60")
    slow = "import time\ndef double(x):\n    time.sleep(0.2)\n    return 3 * x\n"
    room.hand_in({"dan": slow, "eve": RIGHT.replace("2 * x", "3 * x")})

    def status():
        time.sleep(0.05)
        return json.loads(server.request("/grade/status")[1])

    server.post("/grade", source_path="class")
    while not status()["is_marked"]:
        pass
    server.post("/marks", **MARK)
    while "go" not in status():
        pass
    assert "sums.py:2" in server.request("/students/eve/feedback")[1] and mark_of(room, "bob", "size") == 5


def test_marks_and_comments_for_earlier_files_wait_in_the_queue(server, browser, room):
    server.post("/marks", student=["ann", "bob", "cat"], exercise="essay", points="9")
    server.post("/comments", student="bob", file="sums.py", line="4", text="Mind the sign")
    write(room.root, {"class/cat/answers.md": "A new answer", "class/bob/sums.py": RIGHT})
    with visiting(browser, server) as page:
        page.goto(f"{server.origin}/grade")
        page.get_by_role("button", name="Grade the class").click()
        page.get_by_role("link", name="Open the queue").click()
        assert room.totals() == {"ann": "19", "bob": "", "cat": ""}
        assert "Mind the sign" not in server.request("/students/bob/feedback")[1]
        for name, done in ("Remove it", "Removed the comment"), ("Keep 9", "(bob) 9"), ("Withdraw it", "Withdrew"):
            page.get_by_role("button", name=name).first.click()
            expect(page.locator(".toast")).to_contain_text(done)
        expect(page.locator("main h3")).to_have_text(["essay 1 to mark"])


def test_names_can_be_hidden(server):
    path, visited = "/mark/essay?blind=1", 0
    while path:
        text = re.sub(r'<input type="hidden"[^>]*>', "", server.request(path)[1])
        assert not re.search(r"\b(ann|Ann|bob|cat|Cole|answers\.md|report\.ipynb)\b", text)
        following = re.search(r'href="([^"]*)" data-key="ArrowRight"', text)
        path, visited = following and following[1].replace("&amp;", "&"), visited + 1
    assert visited == 3


def test_filters_live_in_the_address_and_next_stays_among_the_found(server, browser):
    with visiting(browser, server) as page:
        page.goto(f"{server.origin}/students")
        page.get_by_label("Section").select_option(label="B")
        expect(page.locator("#rows th a")).to_have_text(["bob", "cat"])
        page.get_by_role("link", name="Student", exact=True).click()
        expect(page).to_have_url(re.compile("sort=1"))
        page.get_by_role("link", name="Student", exact=True).click()
        expect(page.locator("#rows th a")).to_have_text(["cat", "bob"])
        page.reload()
        page.get_by_role("link", name="cat", exact=True).click()
        page.get_by_role("link", name="Next").click()
        expect(page).to_have_url(re.compile("/students/bob"))
        expect(page.get_by_role("link", name="Next")).to_have_count(0)
    table = server.request("/export/download?format=csv&section=B")[1]
    assert [row.partition(",")[0] for row in table.splitlines()[1:]] == ["bob", "cat"]


def multipart(fields, name, content):
    parts = [f'name="{key}"\r\n\r\n{value}' for key, value in fields.items()]
    parts.append(f'name="{name[0]}"; filename="{name[1]}"\r\n\r\n{content}')
    return ("".join(f"--x\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--x--\r\n").encode()


def test_bad_input_is_refused_in_words(server, room):
    kind = {"Content_Type": "multipart/form-data; boundary=x"}
    status, _, _ = server.request(
        "/export", multipart({"format": "canvas"}, ("gradebook", "../../up.csv"), "x"), **kind
    )
    assert status == 200 and [path.parent.parent.name for path in room.root.rglob("up.csv")] == ["uploads"]
    status, text, _ = server.request("/export", b"", Content_Length=str(40 << 20), **kind)
    assert status == 413 and "limit of 33 MB" in text
    status, text, _ = server.request("/supply", multipart({"student": "../x"}, ("files", "a.py"), "x"), **kind)
    assert status == 400 and "No folder can be named" in text
    for changes, words in (
        ({"points": "7"}, "from 0 to 6"),
        ({"points": "nan"}, "not a number"),
        ({"item": 9}, "no item"),
    ):
        assert words in server.post("/marks", 400, **MARK | changes)["error"]
    assert "Write -2" in server.post("/rubric", 400, exercise="essay", points="2", text="Short")["error"]
    odd = "/students?sort=99&from=-4", "/students?section=Z", "/group", "/mark/x", "/originals/x", "/term?slip_days=x"
    huge = f"/history?up_to={10**30}&done={10**30}", "/export/preview?format=canvas&file=..", "/export/download"
    assert all(server.request(path)[0] < 500 for path in (*odd, *huge))
    assert server.request("/marks", MARK | {"seen": 10**30})[0] == 200


def test_the_files_follow_a_change_and_a_stale_preview_is_not_downloaded(server, room):
    before = seen(server)
    server.post("/marks", student="ann", exercise="essay", points="9")
    wait_until((room.out / "grades.csv").exists)
    assert room.totals()["ann"] == "19" and room.result("ann")["final"]["score"] == 19
    assert "since the preview" in server.request(f"/export/download?format=csv&seen={before}")[1]
    assert "ann,19,19" in server.request("/term/download")[1]


def test_the_files_are_written_once_a_command_that_held_the_gradebook_lets_go(server, room):
    server.post("/marks", student="ann", exercise="essay", points="9")
    with store.writing(room.out):
        time.sleep(1)  # The server tries to write them meanwhile.
    wait_until((room.out / "grades.csv").exists)
    assert room.totals()["ann"] == "19"


def test_a_form_may_have_over_a_thousand_parts_as_an_unzipped_download_does(server):
    body = multipart({"format": "canvas"} | dict.fromkeys(range(1001), ""), ("gradebook", "up.csv"), "x")
    assert server.request("/export", body, Content_Type="multipart/form-data; boundary=x")[0] == 200


def test_a_ruling_on_lateness_clashes_with_a_regrade_of_that_work(server, room):
    room.run("policy", "out", "--deadline", "2027-02-03 23:59 UTC", "--late-penalty", "10")
    before = seen(server)
    room.hand_in({"bob": RIGHT})
    room.grade()
    server.post("/policy/lateness", student="cat", days="0", seen=before)
    assert "graded again" in server.post("/policy/lateness", 409, student="bob", days="0", seen=before)["error"]


@pytest.mark.parametrize("trouble", ["port", "gradebook"])
def test_it_says_why_it_cannot_start(room, trouble):
    write(room.out, {"gradebook.sqlite": "not a database" * 99} if trouble == "gradebook" else {})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1] if trouble == "port" else 0
        assert trouble in room.run("serve", "out", "--no-browser", "--port", port, code=2)
