"""The experiment writes what it measured, and the prose of docs/experiment.md is true of its data."""

import csv
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import chunkproof

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "experiment.md").read_text(encoding="utf-8")
RING, ALLTOALL = "Ring AllReduce", "Direct AllToAll"
RANKS = (2, 4, 8, 16, 32)
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"experiment.{name}")


def run(*arguments, flags=(), **environment):
    return subprocess.run([sys.executable, *flags, "-m", "experiment", *map(str, arguments)], cwd=ROOT, text=True,
                          capture_output=True, env=os.environ | environment)


def section(page, name):
    return page.partition(f"<!-- begin {name} -->")[2].partition(f"<!-- end {name} -->")[0]


def rows(folder=ROOT / "docs"):
    """By algorithm, ranks and variant."""
    with open(folder / "experiment.csv", encoding="utf-8", newline="") as file:
        return {(row["Algorithm"], int(row["Ranks"]), row["Variant"]): row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    pytest.importorskip("msccl.language", reason="msccl-tools cannot be imported")
    folder = tmp_path_factory.mktemp("experiment")
    done = run("--ranks", 2, 4, "--output", folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def test_a_small_run_repeats_the_committed_rows(small_run):
    committed = {key: row for key, row in rows().items() if key[1] <= 4}
    assert len(committed) == 12
    assert rows(small_run) == committed, "docs/experiment.csv is out of date: run `python3 -m experiment`"


def test_a_small_run_plots_its_speedups(small_run):
    plot = ElementTree.parse(small_run / "images" / "ring_allreduce.svg")
    charts = {chart.find(f"{SVG}text").text: chart for chart in plot.iter(f"{SVG}g")}
    assert list(charts) == ["ideal, 32 KiB", "ideal, 64 MiB", "A100, 32 KiB", "A100, 64 MiB"]
    depths = [float(point.get("cy")) for point in charts["A100, 64 MiB"].iter(f"{SVG}circle")]
    unfused, fused, replicated = depths[1::2]
    assert unfused > fused > replicated


def test_a_run_that_cannot_finish_writes_nothing(small_run, tmp_path):
    done = run("--output", tmp_path, CHUNKPROOF=str(tmp_path / "absent"))
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "not an executable file" in done.stderr


def test_without_the_compiler_it_says_where_to_get_it(tmp_path):
    done = run("--output", tmp_path, flags=["-S"], PYTHONPATH="")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "github.com/microsoft/msccl-tools" in done.stderr


def test_a_small_run_does_not_replace_the_page():
    done = run("--ranks", 2)
    assert done.returncode == 2
    assert "--output" in done.stderr.splitlines()[-1]


def test_a_page_without_its_markers_is_refused(module):
    with pytest.raises(chunkproof.ChunkproofError, match="end costs"):
        module("page").fill("<!-- begin costs -->", {"costs": "table"})


@pytest.mark.parametrize(("file", "options", "found"), [
    ("lost.xml", {}, ["lost"]),
    ("duplicated.xml", {}, ["duplicated"]),
    ("read_before_write.xml", {}, ["read-before-write"]),
    ("deadlock.xml", {}, ["deadlock"]),
    ("unmatched.xml", {}, []),
    ("deadlock_by_size.xml", {"max_bytes": "1MiB"}, []),
])
def test_only_a_whole_proof_clears_a_property(module, file, options, found):
    verdicts = module("verdicts").verdicts(chunkproof.check(ROOT / "mutants" / file, **options))
    assert [kind for kind, verdict in verdicts.items() if verdict == "found"] == found
    assert list(verdicts.values()).count("undecided") == 4 - len(found)


@pytest.mark.parametrize(("mutant", "fate", "error"), [
    ("mutants/duplicated.xml", "caught", "duplicated"),
    ("schedules/allpairs_allreduce_4.xml", "equivalent", None),
    ("schedules/direct_alltoall_4.xml", "unexplained", None),
    ("README.md", "unexplained", None),
])
def test_a_mutant_that_is_not_refuted_must_be_equivalent(module, mutant, fate, error):
    mutants = module("mutants")
    assert mutants.judge(ROOT / "schedules/ring_allreduce_4.xml", ROOT / mutant) == (mutants.Fate(fate), error)


def test_the_prose_on_verdicts_and_mutants():
    verdicts = rows()
    assert len(verdicts) == 30
    for row in verdicts.values():
        assert [row[name] for name in ("Loss", "Duplication", "Read before write", "Deadlock")] == ["none"] * 4
        assert int(row["Mutants caught"]) + int(row["Mutants equivalent"]) == 50
    assert [key for key, row in verdicts.items() if row["MSCCL loads it"] != "yes"] == [(ALLTOALL, 32, "replicated")]
    total = section(PAGE, "mutants").partition("**all**")[2]
    errors = {kind: int(count) for kind, count in re.findall(r"`(\S+)` (\d+)", total)}
    assert "deadlock" not in errors
    assert errors["unmatched"] + errors["size-mismatch"] + errors["shared-connection"] > 30 * 50 / 2


@pytest.mark.parametrize("ranks", RANKS)
def test_the_prose_on_figures(ranks):
    figures = rows()
    unfused, fused = figures[RING, ranks, "unfused"], figures[RING, ranks, "fused"]
    for name in ("Steps", "Blocks", "Channels", "Waits", "Longest chain", "Bytes moved per byte"):
        assert fused[name] == fused[f"{name} of the reference"]
    assert int(unfused["Waits"]) > int(fused["Waits"]) == 0
    assert int(unfused["Blocks"]) == 2 * int(fused["Blocks"])
    assert figures[ALLTOALL, ranks, "unfused"] | {"Variant": "fused"} == figures[ALLTOALL, ranks, "fused"]


@pytest.mark.parametrize("ranks", RANKS)
def test_the_prose_on_costs(ranks):
    speedups = {(algorithm, variant): {name: float(cell) for name, cell in row.items() if "Speedup" in name}
                for (algorithm, count, variant), row in rows().items() if count == ranks}
    assert set(speedups[RING, "fused"].values()) == {1}
    large = {key: row.pop("Speedup on A100 at 64 MiB") for key, row in speedups.items()}
    assert all(0.85 < speedup < 1.15 for row in speedups.values() for speedup in row.values())
    if ranks >= 4:
        assert 1.5 < 1 / large[RING, "unfused"] < 2
    if ranks <= 8:
        assert 3.8 < large[RING, "replicated"] < 4
        assert large[ALLTOALL, "fused"] < 0.7 and large[ALLTOALL, "replicated"] > 1
    else:
        assert 1 < large[RING, "replicated"] < 1.3
