import json
import zipfile

import pytest
from jupyter_client.manager import start_new_kernel

from support import IGNORES_DONE, Q_BODY, Q_HEAD, bellmark, quick_assignment


@pytest.fixture
def folder(tmp_path):
    bellmark("handout", tmp_path / "out", "--notebook", "--assignment", quick_assignment(tmp_path), code=0)
    return tmp_path / "out"


@pytest.fixture
def cell(folder):
    """Run a cell in a real kernel, as JupyterLab does, and give what it shows."""
    manager, client = start_new_kernel(cwd=str(folder))

    def cell(id, source, deleted=()):
        content = {"code": source, "silent": False, "store_history": True, "stop_on_error": False}
        request = client.session.msg("execute_request", content, metadata={"cellId": id, "deletedCells": list(deleted)})
        client.shell_channel.send(request)
        shown = ""
        while True:
            message = client.get_iopub_msg(timeout=60)
            if message["parent_header"].get("msg_id") == request["msg_id"]:
                shown += message["content"].get("text", "") + message["content"].get("ename", "")
                if message["content"].get("execution_state") == "idle":
                    return shown

    yield cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_the_verdict_is_shown_inline_and_agrees_with_the_saved_file(folder, cell, run):
    book = json.loads((folder / "quick.ipynb").read_text())
    code = [each for each in book["cells"] if each["cell_type"] == "code"]
    assert "No cell that has been run defines q_update and" in cell("first", "".join(code[0]["source"]) + "\ncheck()")
    shown = "".join(cell(each["id"], "".join(each["source"])) for each in code)
    assert "q_update: not started" in shown and "Note" not in shown, shown
    assert str(folder / ".bellmark") in cell("where", "print(sys.modules['bellmark'].__file__)")
    mine = next(each for each in code if each["source"][0].startswith("def q_update"))

    cell(mine["id"], "%%time\n" + Q_HEAD + IGNORES_DONE)
    assert "even when `done` is true" in cell("check", "check('q_update')")
    cell(mine["id"], Q_HEAD + "    return (")
    number = int(cell("number", "print(len(In) - 2)"))
    assert f"In [{number}], line 2" in cell("check", "check(q_update)")

    cell("helper", "ONE = 1")
    cell(mine["id"], Q_HEAD + Q_BODY.replace("1 -", "ONE -"))
    shown = cell("check", "check('q_update')")
    assert "passed" in shown.splitlines()[0] and "As last saved, q_update earns 0 of 10" in shown
    assert "NameError" in cell("check", "check('q_update')", deleted=["helper"])

    mine["source"] = Q_HEAD + Q_BODY
    (folder / "quick.ipynb").write_text(json.dumps(book))
    shown = cell(mine["id"], mine["source"] + "check('q_update')")
    assert "1 of 1 passed" in shown and "saved" not in shown
    saved = json.loads(run(folder, "check.py", "--json").stdout)["exercises"][0]
    assert (saved["status"], saved["feedback"]) == ("passed", "")

    debugged = run(folder, "check.py", "--debug", "q_update", code=0).stdout
    assert "Got:" in debugged and "public cases ran" not in debugged

    assert "Did you mean q_update?" in cell("check", "check('qupdate')")
    assert "Hint 1 of" in cell("hint", "hint('q_update')")
    assert "10 of 20 points" in run(folder, "check.py", "pack", code=1).stdout
    assert zipfile.ZipFile(folder / "submission.zip").namelist() == ["quick.ipynb"]
