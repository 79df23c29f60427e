from pathlib import Path

import pytest

# Imported before any program is traced, so that source lines are recorded.
import chunkproof  # noqa: F401


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]
