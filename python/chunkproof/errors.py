"""What the package raises."""

from .results import Result


class ChunkproofError(RuntimeError):
    """The question could not be asked. This says nothing about the schedule."""


class BinaryNotFound(ChunkproofError):
    """There is no chunkproof binary to run."""


class ChunkproofWarning(UserWarning):
    """A program was proved, but with a finding of severity `warning`, or only at sampled sizes."""


class VerificationError(AssertionError):
    """A program was not proved. The message is the report, and `result` holds its parts."""

    def __init__(self, message: str, result: Result) -> None:
        # Every argument goes into `args`, so that the exception survives pickling between processes.
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


class PassError(VerificationError):
    """One stage of a compilation was not proved. `pass_name` is the pass that made it."""

    def __init__(self, message: str, result: Result, pass_name: str) -> None:
        super().__init__(message, result)
        self.args += (pass_name,)
        self.pass_name = pass_name
