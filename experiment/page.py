"""Puts the tables into the page, and the page and its plots on disk."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from chunkproof import ChunkproofError


def fill(page: str, tables: Mapping[str, str]) -> str:
    """Replaces what stands between `<!-- begin NAME -->` and `<!-- end NAME -->`, for each table's name."""
    for name, table in tables.items():
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        parts = re.split(f"{begin}.*?{end}", page, flags=re.DOTALL)
        if len(parts) != 2:
            raise ChunkproofError(f"the page needs one {begin} and, after it, one {end}")
        page = f"{parts[0]}{begin}\n\n{table}\n\n{end}{parts[1]}"
    return page


def publish(folder: Path, files: Mapping[Path, str]) -> None:
    """Writes all files aside before it moves any into place, so a failed write leaves the old ones as they were."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as aside:
        for name, text in files.items():
            Path(aside, name.name).write_text(text, encoding="utf-8")
        for name in files:
            Path(aside, name.name).replace(folder / name)
