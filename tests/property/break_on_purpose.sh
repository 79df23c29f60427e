#!/usr/bin/env bash
# Shows that the certificate checker stops a wrong proof. In a copy of the sources, it disables one statement of
# src/analysis/ at a time: each that follows a comment `// Guard: NAME`. The certificate checker must then stop some
# file in mutants/, and no wrong one may be proved. Run it from the project's root.
set -euo pipefail
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r CMakeLists.txt src encodings mutants packaging "$copy"
cd "$copy"

verdicts() {
  cmake --build build >/dev/null || return
  build/chunkproof check --engine graph mutants | grep -E '^mutants/[^ ]*: ' || true
}

# Fails if a wrong file is proved, or none is stopped.
count_stopped_proofs() {
  local found
  found=$(verdicts) || return
  if grep ': proved' <<<"$found" | cut -d: -f1 | grep -vxFf proved_when_sound >&2; then return 1; fi
  grep 'the certificate checker rejects' <<<"$found" | cut -d: -f1 | grep -cvxFf proved_when_sound
}

grep -rn '^ *// Guard: ' src/analysis >guards
cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON -DCMAKE_CXX_FLAGS_RELEASE=-O0 >/dev/null
verdicts | grep ': proved' | cut -d: -f1 >proved_when_sound

missed=0
while IFS=: read -r -u 3 file line _ name; do
  sed -i.sound "${line}s/.*/if (false)/" "$file"
  if stopped=$(count_stopped_proofs); then
    echo "$file:$name Without it, $stopped wrong files were stopped, and none was proved"
  else
    echo "$file:$name NOT CAUGHT"
    missed=$((missed + 1))
  fi
  cp "$file.sound" "$file"
done 3<guards
[ "$missed" -eq 0 ]
