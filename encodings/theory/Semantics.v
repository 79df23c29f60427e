(* The runs of a schedule, one operation at a time in any order that the waits allow, and what makes them correct. *)
From Coq Require Export Permutation.
From Theory Require Export Schedule.

(* "Values". A list stands for the multiset of its elements. *)
Inductive source := Chunk (rank offset : nat) | Leftover.
Scheme Equality for source.
Definition value := list source.
Definition sum_of (chunks : list (nat * nat)) : value := map (fun '(r, offset) => Chunk r offset) chunks.

Record cell := Cell { owner : nat; place : nat }.
Scheme Equality for cell.

(* "Call sizes". *)
Inductive fifos := Unbounded | Bounded (slots chunks_per_message : nat).

(* The operations that have happened give each block's position and flag, and the slots in use. The result of a Send is
   a chunk in a FIFO, and any other result is in a register. *)
Record state := { past : list op; result : op -> value; memory : cell -> value }.

Definition has (l : list op) (o : op) := existsb (op_beq o) l.

Section Semantics.
Context {T : task}.

(* "Steps". A block runs its steps in order. Lanes have no order among themselves. *)
Definition in_program_order (a b : op) :=
  same_block a b && (position a <? position b)
  || same_step a b && negb (op_beq a b) && (is Start a || is Finish b).

(* "Waits". *)
Definition flag_is_set (past : list op) (b : op) :=
  match wait (step_of b) with
  | None => true
  | Some (depid, deps) =>
      existsb (fun a => is Finish a && (rank a =? rank b) && (block_id a =? depid) && (deps <=? position a)
                        && hasdep (step_of a)) past
  end.

(* "Connections". The number of a lane's message among those that its block sends or receives, at n chunks to each. *)
Definition message (k : op_kind) (n : nat) (o : op) :=
  list_sum (map (fun s => (lanes s + n - 1) / n) (filter (does k) (steps_before o))) + lane o / n.

Definition sends_to (a b : op) :=
  does Send (step_of a) && does Receive (step_of b) && connected (rank a) (block_of a) (rank b) (block_of b).

Definition in_one_message (n : nat) (a b : op) :=
  is Send a && is Receive b && sends_to a b && (message Send n a =? message Receive n b).

Definition is_transfer (o : op) := is Send o || is Receive o.

(* What a bounded FIFO makes b wait for. A step's chunks travel in order, and a message is received once all of it is
   there. A step that sends moves no part of a message until its slot is free, which is when the receiver has taken,
   and if it is fused forwarded, the message that was there. *)
Definition holds_up (f : fifos) (a b : op) :=
  match f with
  | Unbounded => false
  | Bounded slots n =>
      is_transfer a && is_transfer b
      && (same_step a b && (lane a <? lane b)
          || in_one_message n a b
          || sends_to b a && (message Receive n a + slots <=? message Send n b))
  end.

(* The operations whose results b takes. *)
Definition sources (b : op) : list op :=
  match kind b with
  | Receive => filter (fun a => in_one_message 1 a b) ops
  | Add => map (fun k => part k b) (filter (fun k => does k (step_of b)) [LoadSrc; LoadDst; Receive])
  | Send | Store => [part Add b]
  | _ => []
  end.

Definition has_a_sender (b : op) := match kind b, sources b with Receive, [] => false | _, _ => true end.

Definition ready (f : fifos) (past : list op) (b : op) :=
  forallb (has past) (filter (fun a => in_program_order a b || holds_up f a b) ops)
  && forallb (has past) (sources b)
  && flag_is_set past b
  && has_a_sender b.

Definition enabled (f : fifos) (s : state) (b : op) := has ops b && negb (has (past s) b) && ready f (past s) b.

(* "Memory". *)
Definition cell_at (r : nat) (chunk : buffer * nat) (lane : nat) := Cell r (address r (fst chunk) + snd chunk + lane).
Definition cell_of (o : op) := cell_at (rank o) (operand o) (lane o).

Definition at_launch (c : cell) : value :=
  let first := address (owner c) Input in
  if (first <=? place c) && (place c <? first + size (owner c) Input) then [Chunk (owner c) (place c - first)]
  else [Leftover].

Definition launch := {| past := []; result _ := []; memory := at_launch |}.

Definition perform (s : state) (b : op) : state :=
  let v := if is_load b then memory s (cell_of b) else flat_map (result s) (sources b) in
  {| past := b :: past s;
     result o := if op_beq o b then v else result s o;
     memory c := if is Store b && cell_beq c (cell_of b) then v else memory s c |}.

Inductive reachable (f : fifos) : state -> Prop :=
  | by_launch : reachable f launch
  | by_step s b : reachable f s -> enabled f s b = true -> reachable f (perform s b).

Definition finished (s : state) := forall o, In o ops -> In o (past s).

(* A copy onto itself does store, but conflicts only as a read does. *)
Definition writes_back (o : op) :=
  match type (step_of o) with T_cpy => cell_beq (cell_of (part LoadSrc o)) (cell_of o) | _ => false end.
Definition is_write (o : op) := is Store o && negb (writes_back o).
Definition conflict (a b : op) :=
  is_access a && is_access b && cell_beq (cell_of a) (cell_of b) && (is_write a || is_write b).

Inductive no_tighter : fifos -> fifos -> Prop :=
  | unbounded_is_loosest f : no_tighter Unbounded f
  | deeper_is_looser more slots n : slots <= more -> no_tighter (Bounded more n) (Bounded slots n).

(* Only the absence of hangs depends on the FIFOs f. All else holds with any FIFOs g. *)
Record correct (f : fifos) : Prop := {
  has_meaning : well_formed = true;
  never_stuck : forall g s, no_tighter g f -> reachable g s -> finished s \/ exists b, enabled g s b = true;
  runs_end : forall g s, reachable g s -> length (past s) <= length ops;
  no_race : forall g s a b, reachable g s ->
    enabled g s a = true -> enabled g s b = true -> conflict a b = true -> a = b;
  no_undefined_read : forall g s b, reachable g s ->
    enabled g s b = true -> is_load b = true -> ~ In Leftover (memory s (cell_of b));
  fifos_end_empty : forall g s a, reachable g s -> finished s ->
    In a (past s) -> is Send a = true -> exists b, In b (past s) /\ in_one_message 1 a b = true;
  sums_are_exact : forall g s r offset chunks, reachable g s -> finished s ->
    In (r, offset, chunks) goal -> Permutation (memory s (cell_at r (Output, offset) 0)) (sum_of chunks) }.

End Semantics.
