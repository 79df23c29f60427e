import importlib
import importlib.util
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

# Imported before any program is traced, so that source lines are recorded.
import chunkproof  # noqa: F401

STAND_INS = Path(__file__).resolve().parent / "stand_ins"


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


def versions(package):
    return ["stand-in", *["real"] * bool(importlib.util.find_spec(package))]


def compiler(version, package, modules):
    """The names of these modules in one namespace. A stand-in takes the place of the package until the test ends."""
    def loaded():
        return [name for name in sys.modules if name.partition(".")[0] == package]

    def names():
        return SimpleNamespace(**{name: value for module in modules.split()
                                  for name, value in vars(importlib.import_module(f"{package}.{module}")).items()})

    if version == "real":
        pytest.importorskip(f"{package}.language")
        yield names()
        return
    real = {name: sys.modules.pop(name) for name in loaded()}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(STAND_INS)
        yield names()
    for name in loaded():
        del sys.modules[name]
    sys.modules.update(real)


@pytest.fixture(params=versions("msccl"))
def msccl(request):
    yield from compiler(request.param, "msccl", "language language.collectives topologies")


@pytest.fixture(params=versions("mscclpp"))
def mscclpp(request):
    yield from compiler(request.param, "mscclpp", " ".join(f"language.{module}" for module in (
        "program", "channel", "rank", "loop", "general", "collectives", "internal.gpu", "internal.types")))
