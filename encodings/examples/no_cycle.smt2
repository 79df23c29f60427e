(set-logic QF_UF)
(set-info :status unsat)
; No wait cycle: unsat means that every event can happen.
; stuckK: event K never happens. An event with just one predecessor shares that one's Boolean.
(declare-const stuck0 Bool)
(declare-const stuck1 Bool)
(declare-const stuck3 Bool)
; A stuck event has a stuck predecessor.
(assert (not stuck0))
(assert (or (not stuck1) stuck0 stuck3))
(assert (not stuck3))
; Something is stuck.
(assert (or stuck0 stuck1 stuck3))
(check-sat)
