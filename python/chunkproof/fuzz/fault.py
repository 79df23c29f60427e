"""What failures are grouped by."""

from typing import NamedTuple

from ..results import Result

# A small program compiles in milliseconds, and some make a compiler loop for ever.
COMPILER_SECONDS = 0.5


class Fault(NamedTuple):
    pass_name: str
    kind: str

    def __str__(self) -> str:
        return f"{self.pass_name}: {self.kind}"


REFUSED = Fault("program", "refused")  # By the language itself, before any compiling.


def kind_of(result: Result) -> str:
    """Of a result that is not `proved`."""
    if not result.errors:
        return result.verdict
    finding = result.errors[0]
    if finding.kind != "compiler-crash":
        return finding.kind
    # Where the time runs out is chance, but which function raises is not. Its line moves with any edit.
    hangs = finding.message.startswith("TimeoutError")
    return "compiler-hang" if hangs else f"compiler-crash: {finding.message.split(' (')[0]}"
