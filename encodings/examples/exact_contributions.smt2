(set-logic QF_LIA)
(set-info :status unsat)
; Exact contributions: unsat means that an output holds just what it must.
; xK: an input chunk, or a chunk of undefined memory.
(declare-const x0 Int)
(declare-const x1 Int)
; What the schedule adds up differs from the specified sum.
(assert (not (= (+ x0 x1) (+ x0 x1))))
(check-sat)
