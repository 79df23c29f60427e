"""Findings about plans in the words of the MSCCL++ DSL."""

import re

import pytest

from chunkproof import check_all
from chunkproof.mscclpp.wording import PHRASES, WORDS, reword, reworded


def test_each_phrase_is_one_that_the_binary_says(root):
    source = "".join(path.read_text() for path in (root / "src").rglob("*.cpp"))
    joined = re.sub(r'"\s+"', "", source)
    assert [phrase for phrase in PHRASES if phrase not in joined] == []


def test_no_finding_keeps_a_word_of_the_plan(root):
    findings = [reworded(finding, {}) for result in check_all(root / "mutants/plans") for finding in result.findings]
    texts = [text for finding in findings
             for text in (finding.message, finding.advice or "", *finding.details, *(s.text for s in finding.steps))]
    assert any("put_with_signal_and_flush" in text for text in texts) and any("data_sync=" in text for text in texts)
    assert [text for text in texts if set(re.findall(r"\w+", text)) & set(WORDS)] == []
    # The DSL has no statement called sync, so advice must say how to get one.
    assert [finding.advice for finding in findings if re.search(r"\bsync\b", finding.advice or "")] == []


@pytest.mark.parametrize("text, expected", [
    ("at $.gpus[0].threadblocks[1].ops[2].ops[0], the executor", "at a.py:7 and a.py:9, the executor"),
    ("$.gpus[3].threadblocks[1] has 65 operations", "rank 3 block 1 has 65 operations"),
    ("$.gpus[3].channels[0] lacks a result", "$.gpus[3].channels[0] lacks a result")])
def test_a_path_becomes_a_line_or_a_block(text, expected):
    assert reword(text, {"$.gpus[0].threadblocks[1].ops[2].ops[0]": [("src/a.py", 7), ("src/a.py", 9)]}) == expected
