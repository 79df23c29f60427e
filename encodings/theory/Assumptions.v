(* build.sh requires that each of these prints "Closed under the global context". *)
From Theory Require Import Soundness Examples.

Print Assumptions check_is_sound.
Print Assumptions ring_is_correct.
Print Assumptions racy_has_a_race.
Print Assumptions racy_ends_with_a_wrong_sum.
Print Assumptions hanging_gets_stuck.
