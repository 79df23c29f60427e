(* An MSCCL schedule, and the operations that it consists of. This file and Semantics.v say what is proved. They follow
   docs/model.md, whose sections the comments name. *)
From Coq Require Export Arith Bool List.
Export ListNotations.

Inductive buffer := Input | Output | Scratch.
Inductive step_type := T_s | T_r | T_rcs | T_rrs | T_rrc | T_rrcs | T_cpy | T_re | T_nop.

Record step := {
  type : step_type;
  src : buffer * nat;
  dst : buffer * nat;
  cnt : nat;
  wait : option (nat * nat);  (* depid and deps *)
  hasdep : bool }.

Record block := { send : option nat; recv : option nat; chan : nat; steps : list step }.

(* A schedule in one placement, with what it must compute. Buffers lie in their rank's memory, and may overlap. *)
Class task := {
  gpus : list (list block);
  address : nat -> buffer -> nat;
  size : nat -> buffer -> nat;
  (* Output chunks, each with the input chunks that it must be the sum of. A chunk is a rank and an offset. *)
  goal : list (nat * nat * list (nat * nat)) }.

(* "Steps". Between a step's Start and Finish, each lane adds up what it loads and receives, and sends or stores that. *)
Inductive op_kind := Start | LoadSrc | LoadDst | Receive | Add | Send | Store | Finish.
Scheme Equality for op_kind.

Definition lane_of (t : step_type) : list op_kind :=
  match t with
  | T_s    => [LoadSrc;          Add; Send       ]
  | T_r    => [         Receive; Add;       Store]
  | T_rcs  => [         Receive; Add; Send; Store]
  | T_rrs  => [LoadSrc; Receive; Add; Send       ]
  | T_rrc  => [LoadSrc; Receive; Add;       Store]
  | T_rrcs => [LoadSrc; Receive; Add; Send; Store]
  | T_cpy  => [LoadSrc;          Add;       Store]
  | T_re   => [LoadSrc; LoadDst; Add;       Store]
  | T_nop  => []
  end.

Definition lanes (s : step) := match type s with T_nop => 0 | _ => cnt s end.
Definition does (k : op_kind) (s : step) := existsb (op_kind_beq k) (lane_of (type s)).

Record op := Op { rank : nat; block_id : nat; position : nat; lane : nat; kind : op_kind }.
Scheme Equality for op.

Definition is (k : op_kind) (o : op) := op_kind_beq (kind o) k.
Definition same_block (a b : op) := (rank a =? rank b) && (block_id a =? block_id b).
Definition same_step (a b : op) := same_block a b && (position a =? position b).
(* Another operation of the same lane. *)
Definition part (k : op_kind) (o : op) := Op (rank o) (block_id o) (position o) (lane o) k.

Definition numbered {A} (l : list A) := combine (seq 0 (length l)) l.

Section Schedule.
Context {T : task}.

Definition block_of (o : op) : block := nth (block_id o) (nth (rank o) gpus []) (Build_block None None 0 []).
Definition step_of (o : op) : step :=
  nth (position o) (steps (block_of o)) (Build_step T_nop (Input, 0) (Input, 0) 0 None false).
Definition steps_before (o : op) : list step := firstn (position o) (steps (block_of o)).

(* Each block with its rank and id. *)
Definition blocks : list (nat * nat * block) :=
  flat_map (fun '(r, gpu) => map (fun '(id, b) => (r, id, b)) (numbered gpu)) (numbered gpus).

Definition ops_of_step (r id p : nat) : list op :=
  let s := step_of (Op r id p 0 Start) in
  [Op r id p 0 Start] ++ flat_map (fun l => map (Op r id p l) (lane_of (type s))) (seq 0 (lanes s))
  ++ [Op r id p 0 Finish].

Definition ops : list op :=
  flat_map (fun '(r, id, b) => flat_map (ops_of_step r id) (seq 0 (length (steps b)))) blocks.

(* "Connections". Whether block a of rank r sends on the FIFO from which block b of rank q receives. *)
Definition connected (r : nat) (a : block) (q : nat) (b : block) :=
  match send a, recv b with
  | Some to, Some from => (to =? q) && (from =? r) && (chan a =? chan b)
  | _, _ => false
  end.

Definition has_one_owner (peer : block -> option nat) :=
  forallb (fun '(r, id, a) => forallb (fun '(q, id', b) =>
    match peer a, peer b with
    | Some x, Some y => negb ((r =? q) && (x =? y) && (chan a =? chan b)) || (id =? id')
    | _, _ => true
    end) blocks) blocks.

Definition counts (k : op_kind) (b : block) := filter (Nat.ltb 0) (map lanes (filter (does k) (steps b))).

Definition ends_agree :=
  forallb (fun '(r, _, a) => forallb (fun '(q, _, b) =>
    negb (connected r a q b) || if list_eq_dec Nat.eq_dec (counts Send a) (counts Receive b) then true else false)
    blocks) blocks.

(* "Memory". *)
Definition is_load (o : op) := is LoadSrc o || is LoadDst o.
Definition is_access (o : op) := is_load o || is Store o.
Definition operand (o : op) := if is LoadSrc o then src (step_of o) else dst (step_of o).
Definition in_bounds (o : op) := snd (operand o) + lane o <? size (rank o) (fst (operand o)).

(* Other schedules have no meaning. *)
Definition well_formed :=
  forallb in_bounds (filter is_access ops)
  && has_one_owner send
  && has_one_owner recv
  && ends_agree.

End Schedule.
