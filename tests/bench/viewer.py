"""Times a page of --format html in headless Chromium: python3 tests/bench/viewer.py PAGE..."""
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
from browser import Browser  # noqa: E402


def median_ms(times, work, *arguments):
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work(*arguments)
        taken.append(time.perf_counter() - start)
    return round(1000 * statistics.median(taken))


with tempfile.TemporaryDirectory() as profile:
    browser = Browser(profile)
    for page in map(Path, sys.argv[1:]):
        load = median_ms(3, browser.open, page.resolve())
        browser.press("End")
        key = median_ms(21, browser.press, "ArrowLeft")
        print(f"{page}: {page.stat().st_size / 1e6:.1f} MB, opens in {load} ms, a key takes {key} ms")
    browser.close()
