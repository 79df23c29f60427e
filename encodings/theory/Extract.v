(* The checker as OCaml. Numbers stay unary, so that no arithmetic has to be trusted. *)
From Coq Require Import Extraction ExtrOcamlBasic.
From Theory Require Import Checker.

Extraction "extracted.ml" check.
