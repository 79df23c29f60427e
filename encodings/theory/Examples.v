(* The theorem is not empty: the checker accepts a ring, and the semantics has bad runs for wrong schedules. *)
From Theory Require Import Soundness.

(* In place with n chunks, and as many of scratch. *)
Definition allreduce (n : nat) (gpus : list (list block)) : task :=
  let ranks := seq 0 (length gpus) in
  {| gpus := gpus;
     address _ b := match b with Scratch => n | _ => 0 end;
     size _ _ := n;
     goal := map (fun '(r, offset) => (r, offset, map (fun q => (q, offset)) ranks)) (list_prod ranks (seq 0 n)) |}.

Definition plain t src dst cnt := Build_step t src dst cnt None false.
Definition simple := Bounded 2 1.

(* All first steps, then all second steps, and so on. *)
Definition in_rounds (T : task) (rounds : nat) : certificate :=
  {| setting := simple;
     order := flat_map (fun p => map fst (filter (fun '(_, e) => position e =? p) (numbered events))) (seq 0 rounds);
     links := [];
     chains := [] |}.

Definition ring := allreduce 3 (map (fun r =>
  [{| send := Some ((r + 1) mod 3); recv := Some ((r + 2) mod 3); chan := 0;
      steps := map (fun '(p, t) => let chunk := (Input, (r + 2 * p) mod 3) in plain t chunk chunk 1)
                   (numbered [T_s; T_rrs; T_rrcs; T_rcs; T_r]) |}]) (seq 0 3)).

Theorem ring_is_correct : @correct ring simple.
Proof. apply (check_is_sound (in_rounds ring 5)). now vm_compute. Qed.

(* A run that tries these operations in turn. *)
Definition after (T : task) (l : list op) := fold_left (attempt simple) l launch.

Lemma after_is_reachable T l : reachable simple (after T l).
Proof. apply attempts_reachable. constructor. Qed.

(* Two ranks swap their n chunks through scratch, and a second block adds. *)
Definition exchange (n : nat) (wait : option (nat * nat)) := allreduce n (map (fun peer =>
  [{| send := Some peer; recv := Some peer; chan := 0;
      steps := [plain T_s (Input, 0) (Input, 0) n; Build_step T_r (Scratch, 0) (Scratch, 0) n None true] |};
   {| send := None; recv := None; chan := 0; steps := [Build_step T_re (Scratch, 0) (Input, 0) n wait false] |}])
  [1; 0]).

(* The second block does not wait for the first. *)
Definition racy := exchange 1 None.

Theorem racy_has_a_race : let T := racy in
  exists s a b, reachable simple s /\ enabled simple s a = true /\ enabled simple s b = true
                /\ conflict a b = true /\ a <> b.
Proof.
  exists (after racy [Op 0 0 0 0 Start; Op 0 1 0 0 Start; Op 0 1 0 0 LoadSrc; Op 0 1 0 0 LoadDst; Op 0 1 0 0 Add]),
    (Op 0 0 0 0 LoadSrc), (Op 0 1 0 0 Store).
  split; [apply after_is_reachable | now vm_compute].
Qed.

Theorem racy_ends_with_a_wrong_sum : let T := racy in
  exists s, reachable simple s /\ finished s /\ memory s (cell_at 0 (Output, 0) 0) = [Leftover; Chunk 0 0].
Proof.
  intros T. exists (after racy (ops ++ ops)). split; [apply after_is_reachable|].
  split; [apply all_had|]; now vm_compute.
Qed.

(* Both ranks send three chunks into two slots before they receive. *)
Definition hanging := exchange 3 (Some (0, 1)).

Theorem hanging_gets_stuck : let T := hanging in
  exists s, reachable simple s /\ ~ finished s /\ forall b, enabled simple s b = false.
Proof.
  intros T. exists (after hanging ops). repeat split;
    [apply after_is_reachable | intros F%all_had; now vm_compute in F|].
  intros b. apply not_true_is_false. intros E. pose proof E as [I _]%enabled_spec.
  assert (Any : existsb (enabled simple (after hanging ops)) ops = true) by (apply existsb_exists; eauto).
  now vm_compute in Any.
Qed.
