(set-logic QF_UF)
(set-info :status unsat)
; No race: unsat means that each conflicting pair has one order in every run.
; doneK: event K has happened at some moment.
(declare-const done0 Bool)
(declare-const done1 Bool)
; An event is done only if its predecessors are.
(assert (or (not done1) done0))
; Some pair has the later access done and the earlier one not.
(assert (and done1 (not done0)))
(check-sat)
