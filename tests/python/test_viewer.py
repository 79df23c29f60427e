"""The page of --format html, used with keys and clicks in headless Chromium; and --format dot, read by Graphviz."""
import json
import shutil
import subprocess
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from browser import CHROMIUM, Browser

from chunkproof.binary import find_binary

MARKUP = "</script><img src=x onerror=alert(1)><!--<script>"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("the viewer's tests need chromium on PATH")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, root, tmp_path):
    def show(*arguments, stdin=""):
        done = subprocess.run([find_binary(), *map(str, arguments), "--format", "html"], cwd=root,
                              input=stdin.encode(), stdout=subprocess.PIPE)
        (tmp_path / "page.html").write_bytes(done.stdout)
        browser.open(tmp_path / "page.html")
        return browser

    yield show
    assert browser.problems() == []
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def cell(name):
    return f'[data-cell="{name}"]'


def step(name):
    return f'[data-step="{name}"]'


def test_a_hang_opens_on_its_cycle_and_the_keys_fill_the_fifos(show):
    page = show("check", "mutants/deadlock_by_size.xml")
    assert page.text("#verdict") == "violated"
    assert page.each(".step.at-fault.stuck", "dataset.step") == ["0:0:0", "1:0:0"]
    assert len(page.each(".arrow.cycle")) == 2
    assert page.each(".gauge b") == ["2 of 2 slots: full"] * 2
    page.press("Home")
    assert page.each(".gauge b") == ["0 of 2 slots"] * 2
    assert page.each(".stuck.step, .changed") == []
    page.press("ArrowRight")
    assert page.each(".gauge.changed code") == ["in0[0]", "in0[1]"]
    page.press("End")
    assert "hangs" in page.text("#now")
    page.press("ArrowLeft")
    assert page.text("#position") == "1 / 2"


def test_a_race_can_be_run_in_both_orders(show):
    page = show("check", "mutants/race.xml")
    assert len(page.each(".arrow.race")) == 1
    assert page.each(".cell.marked", "dataset.cell") == ["1:i[0] = o[0]"]
    page.press("End")
    assert page.text(cell("0:i[0] = o[0]") + " .value") == "in0[0] + in1[0]"
    page.click("#order")
    page.press("End")
    assert page.text(cell("0:i[0] = o[0]") + ".wrong .value") == "✗ 2*in0[0] + in1[0]"


def test_a_chunk_shows_its_tree_and_a_step_its_line(show, root):
    text = (root / "mutants/lost.xml").read_text()
    page = show("check", "-", stdin=text)
    assert "rank 1 block 0 step 2" in page.text(".tree .first-wrong")
    page.click(cell("2:i[2] = o[0]"))
    assert page.each(".tree code")[0] == "in0[2] + in1[2] + in2[2]"
    assert len(page.each(".tree .link")) == 3
    page.click(step("0:0:1"))
    assert page.text(".source .here code").strip() == text.splitlines()[7].strip()
    page.click(".related")
    assert page.text("#inspector h2") == "rank 2 block 0 step 0: s"


def test_a_proved_ring_can_be_stepped_through_and_searched(show):
    page = show("check", "schedules/ring_allreduce_4.xml")
    assert page.text("#verdict") == "proved"
    page.press(*["ArrowRight"] * 4)
    assert page.each(".step.done", "dataset.step") == ["0:0:0", "1:0:0", "2:0:0", "3:0:0"]
    page.press("End")
    page.click("#search")
    page.call("Input.insertText", text="2:o[3]")
    assert page.each(".cell .value") == ["in0[3] + in1[3] + in2[3] + in3[3]"]


def test_a_plan_shows_its_counters(show):
    page = show("check", "mutants/plans/deadlock.json")
    assert page.each(".gauge b") == ["0 signals, 1 wait"] * 2
    assert "$.gpus[0].threadblocks[0].ops[0]" in page.text("#inspector")
    page.press("Home")
    assert page.each(".gauge b") == ["0 signals, 0 waits"] * 2


def test_a_rank_without_operations_has_only_its_caller(show, root):
    plan = json.loads((root / "schedules/plans/put_allgather_2.json").read_text())
    for gpu in plan["gpus"]:
        gpu["threadblocks"] = []
    page = show("check", "-", stdin=json.dumps(plan))
    assert page.each(".step b") == ["launch", "return"] * 2


def test_a_large_file_opens_on_the_steps_that_matter(show, root):
    before, _, after = (root / "schedules/ring_allreduce_8.xml").read_text().rpartition('type="rcs"')
    page = show("check", "-", stdin=before + 'type="rrcs"' + after)
    assert page.text("#scope") == "Show all 120 steps"
    narrow = page.each("#canvas", "offsetWidth")
    assert len(page.each(".step.first-wrong")) == 1
    page.press("a")
    assert page.each("#canvas", "offsetWidth") > narrow
    assert len(page.each(".step.first-wrong")) == 1
    assert len(page.each(".step")) < 120


def test_every_finding_of_every_mutant_can_be_picked(show):
    page = show("check", "mutants", "README.md", "--engine", "graph")
    headings = page.evaluate("""[...byId("files").options].flatMap((option) => {
        option.selected = true;
        byId("files").dispatchEvent(new Event("change"));
        return [...byId("findings").children].map((entry) => (entry.click(), byId("finding").textContent));
    })""")
    assert len(headings) > 2 * len(page.each("option")) > 100
    assert [heading for heading in headings if "[object" in heading or not heading] == []
    assert page.text("#verdict") == "invalid"


@pytest.mark.parametrize("arguments, has_run", [
    (["prove", "mutants/families/race.json"], False),
    (["check", "mutants/unmatched.xml"], False),
    (["simulate", "mutants/deadlock.xml"], True),
    (["equiv", "schedules/exchange_allreduce_2.xml", "mutants/race.xml"], True),
])
def test_other_results_show_what_they_have(show, arguments, has_run):
    page = show(*arguments)
    page.press("Home", "ArrowRight", "End", "f")
    assert page.text("#verdict") == "violated"
    assert page.each(".step.at-fault") != []
    assert page.each("#player", "hidden") == [not has_run]


def test_names_stay_text(show, root, tmp_path):
    path = tmp_path / f"{MARKUP}.xml"
    path.parent.mkdir()
    comment = "<!-- </script><img src=x onerror=alert(2)> -->"
    text = (root / "mutants/race.xml").read_text().replace("exchange_allreduce_2", escape(MARKUP))
    path.write_text(text.replace("<step ", f"{comment}<step "))
    page = show("check", path)
    assert page.text("#headline").count(MARKUP) == 2
    assert comment in page.text(".source .here")
    assert page.each("img") == []
    assert len(page.each("script")) == 2
    assert page.each("meta[http-equiv]", "content")[0].startswith("default-src 'none'")


@pytest.mark.skipif(shutil.which("dot") is None, reason="reading --format dot needs Graphviz")
def test_graphviz_draws_every_sample_and_keeps_names(root, tmp_path):
    path = tmp_path / 'a"];\\N&lt;<b>.xml'
    shutil.copy(root / "mutants/deadlock.xml", path)
    files = [str(path), "mutants", "schedules/plans", "README.md"]
    graph = subprocess.run([find_binary(), "check", *files, "--engine", "graph", "--format", "dot"], cwd=root,
                           stdout=subprocess.PIPE).stdout
    drawn = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, check=True)
    assert drawn.stderr == b""
    assert any(path.name in text for text in ElementTree.fromstring(drawn.stdout).itertext())
