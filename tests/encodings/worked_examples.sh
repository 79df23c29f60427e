#!/usr/bin/env bash
# Holds encodings/examples/*.smt2 to what the code emits for the schedule beside them. --update rewrites them.
set -euo pipefail
chunkproof=$1
examples=encodings/examples
queries=$(mktemp -d)
trap 'rm -rf "$queries"' EXIT

"$chunkproof" check $examples/exchange.xml --allow race --root 0 --emit-smt "$queries" >/dev/null
for pair in no_cycle:cycle-1 no_race:race-1 exact_contributions:sum-1 whole_question:whole-1; do
  example=$examples/${pair%:*}.smt2
  emitted=$queries/exchange.${pair#*:}.smt2
  [ "${2:-}" != --update ] || cp "$emitted" "$example"
  # Releases of Z3 break long lines in different places.
  diff <(tr -s ' \n' '\n' <"$example") <(tr -s ' \n' '\n' <"$emitted") >/dev/null || { diff "$example" "$emitted"; exit 1; }
done
