#!/usr/bin/env bash
# Shows that the property test can fail: plants one fault at a time in a copy of the sources, and expects a
# disagreement within 5,000 cases. Run it from the project's root; it takes a few minutes.
set -euo pipefail
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r CMakeLists.txt src encodings tests "$copy"
cd "$copy"
cmake -S . -B build -G Ninja >/dev/null
missed=0

plant() {
  local fault=$1 file=$2 edit=$3 report
  shift 3
  sed -i.sound -e "$edit" "$file"
  ! cmp -s "$file" "$file.sound" || { echo "$fault: the edit no longer applies to $file"; exit 2; }
  cmake --build build --target chunkproof_property >/dev/null
  report=$(build/tests/chunkproof_property "$@" 5000 | grep -m1 disagreement:) || true
  [ -n "$report" ] || missed=$((missed + 1))
  echo "$fault: ${report:-NOT CAUGHT}"
  cp "$file.sound" "$file"
}

plant "cycle encoding without each event's last edge" encodings/no_cycle.cpp 's/edge < graph.ends\[event + 1\]/edge + 1 < graph.ends[event + 1]/'
plant "race encoding without each event's last edge" encodings/no_race.cpp 's/edge < graph.ends\[event + 1\]/edge + 1 < graph.ends[event + 1]/'
plant "sum encoding without right operands" encodings/exact_contributions.cpp 's/values\[left\] + values\[right\]/values[left]/'
plant "whole question without each event's last edge" encodings/whole_question.cpp 's/edge < query.graph.ends\[event + 1\]/edge + 1 < query.graph.ends[event + 1]/'
plant "no credit edges" src/events/credits.cpp 's/if (std::ssize(slot_freed_by) >= \*fifos.slots)/if (false)/'
plant "no flag edges" src/events/lower_schedule.cpp '/EdgeKind::flag/d'
plant "no program edges" src/events/lower_schedule.cpp 's/if (earlier) graph_.edges.add_edge({\*earlier});/(void)earlier;/'
plant "no pairs of a read and a later write" src/events/conflicts.cpp '/conflicts.push_back({\*read, later})/d'
plant "every counter settled" src/events/matching.cpp 's/are_all_met = guess->holds = false;/(void)guess;/' plans
plant "no missed release" encodings/any_matching.cpp 's/counter.kind == CounterKind::semaphore ?/false ?/' plans
plant "one post too many needed" encodings/times.cpp 's/counter.initial} - 1/counter.initial} - 2/' plans
[ "$missed" -eq 0 ]
