"""pip installs the package into a fresh virtual environment, without a network."""

import os
import shutil
import subprocess
import sys

import pytest

import chunkproof

PROGRAM = """
import chunkproof
from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import AllGather
from msccl.topologies import fully_connected
with MSCCLProgram("swap", fully_connected(2), AllGather(2, 1, True), 1):
    for rank in range(2):
        chunk(rank, Buffer.input, 0).copy(1 - rank, Buffer.output, rank)
    print(chunkproof.verify().verdict, chunkproof.__file__)
"""


class Environment:
    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)

    def python(self, *arguments, **variables):
        # Nothing may lead to another copy of the package or of the binary.
        variables |= {"PATH": str(self.folder / "venv/bin"), "PIP_CONFIG_FILE": os.devnull}
        return subprocess.run([self.folder / "venv/bin/python", *arguments], cwd=self.folder, env=variables,
                              capture_output=True, text=True)

    def install(self, root, built):
        checkout = self.folder / "checkout"
        shutil.copytree(root / "python", checkout / "python")
        for name in ("pyproject.toml", "CMakeLists.txt", "LICENSE"):
            shutil.copy(root / name, checkout)
        if built:
            (checkout / "build").mkdir()
            shutil.copy(chunkproof.find_binary(), checkout / "build/chunkproof")
        done = self.python("-m", "pip", "install", "--no-index", "--no-cache-dir", checkout)
        shutil.rmtree(checkout)
        assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("install"))


def test_the_binary_comes_along_or_the_error_says_what_to_do(root, environment):
    code = f"import chunkproof; print(chunkproof.check({str(root / 'schedules/ring_allreduce_4.xml')!r}).verdict)"
    environment.install(root, built=False)
    assert "./dev build" in environment.python("-c", code).stderr
    assert environment.python("-c", code, CHUNKPROOF=os.path.abspath(chunkproof.find_binary())).stdout == "proved\n"

    environment.install(root, built=True)
    assert environment.python("-c", code).stdout == "proved\n"
    assert list(environment.folder.glob("venv/lib/*/site-packages/chunkproof/py.typed"))
    fuzzer = environment.python("-m", "chunkproof.fuzz")
    assert fuzzer.returncode == 2 and "needs msccl-tools" in fuzzer.stderr


def test_the_installed_package_verifies_a_program(root, environment):
    pytest.importorskip("msccl.language", reason="msccl-tools cannot be imported")
    environment.install(root, built=True)
    # msccl and its dependencies stay where they are, behind the environment's own packages.
    done = environment.python("-c", f"import sys; sys.path += {sys.path!r}\n{PROGRAM}")
    assert done.stdout.startswith(f"proved {environment.folder}"), done.stderr
