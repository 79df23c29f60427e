#!/usr/bin/env bash
# Compiles the Coq files beside this script in the folder $2. `checker` leaves the program $2/checker, and `proof`
# then checks the theorems and that they assume nothing.
set -euo pipefail
sources=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
mkdir -p "$2"
cd "$2"

compile() {
  local name
  for name in "$@"; do
    cp "$sources/$name.v" .
    coqc -q -Q . Theory "$name.v"
  done
}

case $1 in
  checker)
    rm -f ./*.vo checker
    compile Schedule Semantics Checker Extract
    cp "$sources/main.ml" .
    ocamlopt extracted.mli extracted.ml main.ml -o checker
    ;;
  proof)
    compile Runs Chains Values Soundness Examples
    compile Assumptions >assumptions.txt
    if [[ $(sort -u assumptions.txt) != "Closed under the global context" ]]; then
      cat assumptions.txt >&2
      exit 1
    fi
    echo "$(wc -l <assumptions.txt) theorems are proved, with no axiom"
    ;;
  *) exit 2 ;;
esac
