"""Splits the one verdict of `check` into the four properties that the page reports."""

from chunkproof import Result

PROPERTIES = {"lost": "Loss", "duplicated": "Duplication", "read-before-write": "Read before write",
              "deadlock": "Deadlock"}


def verdicts(result: Result) -> dict[str, str]:
    """By kind of finding: `none` if it is proved absent, `found`, or `undecided`."""
    found = {finding.kind for finding in result.findings if finding.severity != "note"}
    # One fault can hide another, and a bounded proof leaves calls out, so only a whole proof clears a property.
    otherwise = "none" if result.verdict == "proved" and not result.bounds else "undecided"
    return {kind: "found" if kind in found else otherwise for kind in PROPERTIES}
