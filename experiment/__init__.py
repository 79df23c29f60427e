"""The experiment that docs/experiment.md describes. Run it with `python3 -m experiment`."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The page describes this checkout, so its package goes before an installed one.
sys.path.insert(0, str(ROOT / "python"))
