"""verify_all_sizes, with a stand-in compiler and with msccl-tools where it is present."""

import json
import pickle

import pytest

from chunkproof import ChunkproofError, VerificationError, binary, verify_all_sizes

SCRIPT = """
import sys
from msccl.language import *
from msccl.language.collectives import AllReduce
from msccl.topologies import fully_connected

ranks = int(sys.argv[-1])
with MSCCLProgram("star", fully_connected(ranks), AllReduce(ranks, 1, True), 1):
    for peer in range(1, ranks):
        chunk(0, Buffer.input, 0).reduce(chunk(peer, Buffer.input, 0))
    for peer in range(1, ranks):
        chunk(0, Buffer.input, 0).copy(peer, Buffer.input, 0)
    XML()
"""


def star(msccl, ranks, hub=0, most_summed=100):
    program = msccl.MSCCLProgram(f"star_{ranks}", msccl.fully_connected(ranks), msccl.AllReduce(ranks, 1, True), 1)
    chunk, data = msccl.chunk, msccl.Buffer.input
    peers = [peer for peer in range(ranks) if peer != hub]
    with program:
        for peer in peers[:most_summed - 1]:
            chunk(hub, data, 0).reduce(chunk(peer, data, 0))
        for peer in peers:
            chunk(hub, data, 0).copy(peer, data, 0)
    return program


def test_the_two_claims_stay_apart(msccl):
    result = verify_all_sizes(lambda ranks: star(msccl, ranks), n=range(4, 9), instances=2)
    assert result.report.splitlines()[:2] == ["the family star is proved for every n >= 4",
                                              "the program matches it at n = 4, 5, 6, 7, 8"]
    assert json.loads(result.family)["replicas"] == 2
    assert {size: (match.verdict, match.ranks) for size, match in result.matches.items()} == {
        size: ("proved", size) for size in range(4, 9)}
    assert 'ngpus="6"' in result.matches[6].xml
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize("options", [{}, {"args": "--ranks {n}"}])
def test_a_script_gets_the_size_as_an_argument(msccl, tmp_path, options):
    (tmp_path / "star.py").write_text(SCRIPT)
    assert list(verify_all_sizes(tmp_path / "star.py", n=[7, 4, 5, 6], **options).matches) == [4, 5, 6, 7]


def test_two_parameters_may_come_in_either_order(msccl):
    def two_chains(nodes, gpus):
        ranks = nodes * gpus
        program = msccl.MSCCLProgram("chains", msccl.fully_connected(ranks), msccl.AllReduce(ranks, 1, True), 1)
        chunk, data = msccl.chunk, msccl.Buffer.input
        edges = [(rank - (1 if rank % gpus else gpus), rank) for rank in range(1, ranks)]
        with program:
            for hub, peer in reversed(edges):
                chunk(hub, data, 0).reduce(chunk(peer, data, 0))
            for hub, peer in edges:
                chunk(hub, data, 0).copy(peer, data, 0)
        return program

    result = verify_all_sizes(two_chains, gpus=[3, 4, 5], nodes=[3, 4, 5])
    assert result.report.startswith("the family chains is proved for every nodes >= 3 and gpus >= 3\n"
                                    "the program matches it at gpus x nodes = 3x3, 3x4, 3x5, 4x3")
    assert result.matches[5, 4].ranks == 20


def test_a_size_at_which_the_program_is_wrong_is_named(msccl):
    with pytest.raises(VerificationError, match=r"star_6 at n = 6: violated"):
        verify_all_sizes(lambda n: star(msccl, n, most_summed=5), n=range(4, 8))


def test_a_right_program_that_changes_its_ways_is_not_proved(msccl):
    with pytest.raises(VerificationError, match="n = 7 breaks the pattern of n = 4..6, 8..9") as raised:
        verify_all_sizes(lambda n: star(msccl, n, hub=2 if n == 7 else 0), n=range(4, 10))
    assert raised.value.result.verdict == "unknown"


def test_a_family_without_a_proof_is_no_pass(msccl, monkeypatch):
    def out_of_time(arguments, program):
        return run([*arguments, "--timeout=0.000001"] if arguments[0] == "prove" else arguments, program)

    run = binary.run
    monkeypatch.setattr(binary, "run", out_of_time)
    with pytest.raises(VerificationError, match="right at n = 4, 5, 6, but the family .* is not proved") as raised:
        verify_all_sizes(lambda n: star(msccl, n), n=[4, 5, 6])
    assert raised.value.result.verdict == "unknown" and json.loads(raised.value.result.family)["name"] == "star"


def test_a_wrong_call_is_refused(msccl):
    with pytest.raises(ChunkproofError, match="has no option instancs"):
        verify_all_sizes(lambda n: star(msccl, n), instancs=2)
    with pytest.raises(ChunkproofError, match="one or two parameters"):
        verify_all_sizes(lambda n: star(msccl, n), n=[4], nodes=range(2, 5), gpus=range(2, 5))
    with pytest.raises(ValueError, match="for nodes = 2 and gpus = 3 has 5 ranks"):
        verify_all_sizes(lambda nodes, gpus: star(msccl, nodes + gpus), nodes=[2, 3], gpus=[3, 4])
    with pytest.raises(ValueError, match="at least 3"):
        verify_all_sizes(lambda n: star(msccl, n), n=[4, 5, 5])
    with pytest.raises(ValueError, match="for n = 4 has 8 ranks"):
        verify_all_sizes(lambda n: star(msccl, 2 * n))
    with pytest.raises(TypeError, match="a function of the rank count"):
        verify_all_sizes(star(msccl, 4))
