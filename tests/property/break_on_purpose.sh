#!/usr/bin/env bash
# Shows that the property tests can fail: plants one fault at a time in a copy of the sources, and expects a
# disagreement within 5,000 cases. Run it from the project's root; it takes about a quarter of an hour.
# With --patterns it builds nothing, and only confirms that each edit still applies.
set -euo pipefail
only_patterns=${1:-}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r CMakeLists.txt src encodings tests "$copy"
cd "$copy"
[ "$only_patterns" ] || cmake -S . -B build -G Ninja >/dev/null
missed=0

plant() {
  local fault=$1 file=$2 edit=$3 report
  shift 3
  sed -i.sound -e "$edit" "$file"
  if cmp -s "$file" "$file.sound"; then
    echo "$fault: THE EDIT NO LONGER APPLIES to $file"
    missed=$((missed + 1))
  elif [ -z "$only_patterns" ]; then
    cmake --build build --target chunkproof_property >/dev/null
    report=$(build/tests/chunkproof_property "$@" 5000 | grep -m1 disagreement:) || true
    [ -n "$report" ] || missed=$((missed + 1))
    echo "$fault: ${report:-NOT CAUGHT}"
  fi
  cp "$file.sound" "$file"
}

plant "cycle encoding without each event's last edge" encodings/no_cycle.cpp 's/edge < graph.ends\[event + 1\]/edge + 1 < graph.ends[event + 1]/'
plant "race encoding without each event's last edge" encodings/no_race.cpp 's/edge < graph.ends\[event + 1\]/edge + 1 < graph.ends[event + 1]/'
plant "sum encoding without right operands" encodings/exact_contributions.cpp 's/values\[left\] + values\[right\]/values[left]/'
plant "whole question without each event's last edge" encodings/times.cpp 's/edge < graph.ends\[event + 1\]/edge + 1 < graph.ends[event + 1]/'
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
[ "$missed" -eq 0 ]
