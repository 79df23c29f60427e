(set-logic QF_UF)
(set-info :status unsat)
; No wait cycle: unsat means that every event can happen.
; stuckK: event K never happens. Events that only pass a wait on have no Boolean of their own.
(declare-const stuck1 Bool)
(declare-const stuck3 Bool)
; A stuck event has a stuck predecessor.
(assert (or (not stuck1) stuck3))
(assert (not stuck3))
; Something is stuck.
(assert (or stuck1 stuck3))
(check-sat)
