#!/usr/bin/env bash
# Shows that the checks can fail: plants one fault at a time in a copy of the sources. Run it from the project's root;
# it takes about half an hour, and with --checker, which plants only the second kind of fault, a third of that.
# With --patterns it builds nothing, and only confirms that each edit still applies.
set -euo pipefail
mode=${1:-}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r CMakeLists.txt src encodings tests mutants "$copy"
cd "$copy"
missed=0

# Takes a name, a file, an edit of it, and a command that prints how the fault was caught.
with_fault() {
  local fault=$1 file=$2 edit=$3 report
  sed -i.sound -e "$edit" "$file"
  if cmp -s "$file" "$file.sound"; then
    echo "$fault: THE EDIT NO LONGER APPLIES to $file"
    missed=$((missed + 1))
  elif [ "$mode" != --patterns ]; then
    report=$("${@:4}") || true
    [ -n "$report" ] || missed=$((missed + 1))
    echo "$fault: ${report:-NOT CAUGHT}"
  fi
  cp "$file.sound" "$file"
}

find_disagreement() {
  cmake --build build --target chunkproof_tests >/dev/null && build/tests/chunkproof_tests "${1:-schedules}" 5000 | grep -m1 disagreement:
}

# The judges must disagree within 5,000 cases.
plant() { [ "$mode" = --checker ] || with_fault "$1" "$2" "$3" find_disagreement "${@:4}"; }

verdicts() {
  cmake --build build --target chunkproof >/dev/null || return
  build/chunkproof check --engine "$1" mutants | grep -E '^mutants/[^ ]*: ' || true
}

count_stopped_proofs() {
  local found
  found=$(verdicts "$1") || return
  if grep ': proved' <<<"$found" | cut -d: -f1 | grep -vxFf proved_when_sound >&2; then return 1; fi
  grep -E 'the certificate checker rejects|the interpreter works out' <<<"$found" | cut -d: -f1 | grep -cvxFf proved_when_sound |
    sed -n '/^0$/!s/$/ wrong files were stopped, and none was proved/p'
}

# The fault would prove a wrong file. The certificate checker and its replay must stop some mutant, and none may be proved.
plant_for_checker() { with_fault "$1" "$2" "$3" count_stopped_proofs "${4:-graph}"; }

if [ "$mode" != --patterns ]; then
  level=-O2
  [ "$mode" != --checker ] || level=-O0
  cmake -S . -B build -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_CXX_FLAGS_RELEASE=$level >/dev/null
  verdicts graph | grep ': proved' | cut -d: -f1 >proved_when_sound
fi

plant "cycle encoding without each event's first edge" encodings/no_cycle.cpp 's/predecessor : graph.before(event))/predecessor : graph.before(event).subspan(graph.before(event).empty() ? 0 : 1))/'
plant "race encoding without each event's first edge" encodings/no_race.cpp 's/predecessor : graph.before(event))/predecessor : graph.before(event).subspan(graph.before(event).empty() ? 0 : 1))/'
plant "sum encoding without right operands" encodings/exact_contributions.cpp 's/values\[left\] + values\[right\]/values[left]/'
plant "whole question without each event's first edge" encodings/times.cpp 's/predecessor : graph.before(event))/predecessor : graph.before(event).subspan(graph.before(event).empty() ? 0 : 1))/'
plant "no credit edges" src/analysis/credits.cpp 's/if (std::ssize(slot_freed_by) >= \*fifos.slots)/if (false)/'
plant "no flag edges" src/formats/msccl/lowering.cpp '/EdgeKind::flag/d'
plant "no program edges" src/formats/msccl/lowering.cpp 's/if (earlier) graph_.edges.add_edge({\*earlier});/(void)earlier;/'
plant "no pairs of a read and a later write" src/analysis/conflicts.cpp '/conflicts.push_back({\*read, later})/d'
plant "every counter settled" src/analysis/counters.cpp 's/are_all_met = guess->holds = false;/(void)guess;/' plans
plant "no missed release" encodings/any_matching.cpp 's/counter.kind == CounterKind::semaphore ?/false ?/' plans
plant "one post too many needed" encodings/times.cpp 's/counter.initial} - 1/counter.initial} - 2/' plans
plant "slices without the remainder" src/formats/mscclpp/unrolling/offsets.cpp 's/smaller(slice.index, units % slice.count)/0/' sizes
plant "one class of positions for all" src/formats/mscclpp/every_caller/size_questions.cpp 's/if (!members || members->is_constant()) return;/if (members) return;/' sizes
plant "all calls in order" src/formats/mscclpp/every_caller/call_order.cpp 's/|| share_a_rank(returns, launches)) return;/|| true) return;/' sizes
plant "calls of one size" src/formats/mscclpp/every_caller/size_questions.cpp 's/^  solver.require(condition);/& solver.require(are_equal(chunk_bytes(), later_chunk_bytes()));/' sizes
plant "one round for all" src/formats/mscclpp/every_caller/any_hang.cpp 's/2 \* survey.longest_lead + 3/1/;s/(is_uniform ? 0 : 1)/0/' sizes
plant "no ring overtaken" src/formats/mscclpp/every_caller/rings.cpp 's/if (keeps_rounds_apart(call, checker)) break;/break;/' sizes

plant_for_checker "stores lowered as reads" src/formats/msccl/lowering.cpp 's/return add(event);/event.writes_back = kind == EventKind::store; &/'
plant_for_checker "a block's threads lowered as one" src/formats/mscclpp/lowering.cpp 's/move.thread_group ? phase_ : phase_++/phase_++/'
plant_for_checker "a get's offsets not swapped" src/formats/mscclpp/unrolling/flows.cpp 's/sources, remote, local)/sources, remote, remote)/;s/destinations, local, remote)/destinations, local, local)/'
plant_for_checker "FIFOs that never fill" src/analysis/credits.cpp 's/if (std::ssize(slot_freed_by) >= \*fifos.slots)/if (false)/'
plant_for_checker "no pairs with the last write" src/analysis/conflicts.cpp 's/if (write && !is_awaited/if (false \&\& !is_awaited/'
plant_for_checker "no pairs with earlier reads" src/analysis/conflicts.cpp '/conflicts.push_back({\*read, later})/d'
plant_for_checker "a writer for every load" src/analysis/values.hpp 's/&& !values.writer(event) &&/\&\& !values.of(event) \&\&/'
plant_for_checker "the first writer wins" src/analysis/values.cpp 's/if (event.kind == EventKind::store) final_writer_/if (event.kind == EventKind::store \&\& !final_writer(*event.cell)) final_writer_/'
plant_for_checker "every counter settled" src/analysis/counters.cpp 's/are_all_met = guess->holds = false;/(void)guess;/'
plant_for_checker "no poll exposed" src/analysis/exposed_polls.cpp 's/exposed.push_back(poll);/continue;/'
plant_for_checker "each sum sliced against itself" src/analysis/slices.cpp 's/^  query.found = number(found);/& query.expected = {{query.found, 1}};/' smt
[ "$missed" -eq 0 ]
