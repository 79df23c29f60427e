"""Turns the result for a plan into one for the program that it was compiled from."""

from dataclasses import replace

from ..compiling import Compiled
from ..results import Finding, Result
from ..sources import located
from .packets import stray_writes
from .wording import reword, reworded

_ORDERING_ADVICE = ("put a barrier between them", "follow the first with")


def _with_senders(finding: Finding, compiled: Compiled) -> Finding:
    if finding.kind != "unmatched" or len(finding.steps) != 1 or not finding.steps[0].type.endswith("pkt"):
        return finding
    strays = stray_writes(compiled.plan or "", finding.steps[0].rank)
    # One for each statement, since a loop repeats its mistake.
    first = {tuple(compiled.sources[step.path]): step for step in reversed(strays)}
    return replace(finding, steps=(*finding.steps, *reversed(first.values())))


def _with_instances(finding: Finding, instances: int) -> Finding:
    blocks = [step.block for step in finding.steps if step.block >= 0]
    if instances == 1 or not blocks:
        return finding
    if len({block % instances for block in blocks}) > 1 and (finding.advice or "").startswith(_ORDERING_ADVICE):
        finding = replace(finding, advice="no statement can order two instances; if instances=1 is proved, replication "
                                          "has made them overlap, as it does with slices of mixed sizes")
    return replace(finding, details=(*finding.details, f"with instances={instances}, block b is tb=b//{instances}, and "
                                                       f"each buffer has {instances} times the chunks"))


def explained(result: Result, compiled: Compiled) -> Result:
    findings = (_with_instances(_with_senders(finding, compiled), compiled.program.instances)
                for finding in result.findings)
    return replace(result, reason=result.reason and reword(result.reason, compiled.sources),
                   findings=tuple(located(reworded(finding, compiled.sources), compiled.sources)
                                  for finding in findings))
