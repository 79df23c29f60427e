(* The checker of certificates. It makes the checks that src/certificate/ makes of an XML file, and is meant to accept the
   same certificates, so it also makes some that the theorem does not need. It is written to be read: its time grows
   with the square of the schedule or worse. *)
From Theory Require Export Semantics.

(* One case of a certificate file. Its numbers are indices into `events` and into `links`. *)
Record certificate := {
  setting : fifos;
  order : list nat;
  links : list (nat * option nat);
  chains : list (nat * nat * nat) }.

Section Checker.
Context {T : task}.

Definition communicates (s : step) := does Send s || does Receive s.

(* The certificate checker has one event, the transfer, for a lane's Receive and Send. It stands for the Add between them: that
   follows the loads and the message, and precedes the send and the store, however the lane orders the rest. *)
Definition is_event (o : op) :=
  match kind o with
  | Start => if wait (step_of o) then true else lanes (step_of o) =? 0
  | LoadSrc | LoadDst | Store => true
  | Add => communicates (step_of o)
  | Receive | Send => false
  | Finish => 1 <? lanes (step_of o)
  end.

Definition events := filter is_event ops.

(** The run *)

Definition attempt (f : fifos) (s : state) (o : op) := if enabled f s o then perform s o else s.
Definition of_step (k : op_kind) (o : op) := Op (rank o) (block_id o) (position o) 0 k.

Definition operations (e : op) :=
  match kind e with
  | Start | Finish => []
  | Add => [part Receive e; e; part Send e]
  | Store => [part Add e; e]
  | _ => [e]
  end.

Definition took_place (past : list op) (e : op) :=
  match kind e with
  | Start => has past e && negb (has past (of_step Finish e))
  | Add => has past (part (if does Send (step_of e) then Send else Receive) e)
  | _ => has past e
  end.

(* Steps start and finish as soon as they can, whether or not that is an event. *)
Fixpoint replay (f : fifos) (s : state) (run : list op) : option state :=
  match run with
  | [] => Some s
  | e :: rest =>
      let s := fold_left (attempt f) (of_step Start e :: operations e) s in
      if took_place (past s) e then replay f (attempt f s (of_step Finish e)) rest else None
  end.

Definition lists_each_event_once (order : list nat) :=
  (length order =? length events)
  && forallb (fun n => existsb (Nat.eqb n) order) (seq 0 (length events)).

(** Hops and chains *)

Definition lane_hop (a b : op) :=
  same_step a b && (lane a =? lane b)
  && match kind a, kind b with
     | LoadSrc, (LoadDst | Add | Store) | (LoadDst | Add), Store => true
     | _, _ => false
     end.

Definition flag_hop (a b : op) :=
  match wait (step_of b) with
  | None => false
  | Some (depid, deps) =>
      (rank a =? rank b) && (block_id a =? depid)
      && forallb (fun p => negb (hasdep (step_of (Op (rank a) depid p 0 Finish)))) (seq deps (position a - deps))
  end.

Definition message_hop (a b : op) := is Add a && is Add b && in_one_message 1 (part Send a) (part Receive b).

Definition hop (a b : op) := in_program_order a b || lane_hop a b || flag_hop a b || message_hop a b.

Fixpoint comes_first (run : list op) (a b : op) :=
  match run with
  | [] => false
  | e :: rest => negb (op_beq e b) && (op_beq e a || comes_first rest a b)
  end.

(* For each link, the first and last event of the path that begins there. *)
Fixpoint follow (run : list op) (links : list (nat * option nat)) (paths : list (op * op)) :=
  match links with
  | [] => Some paths
  | (n, next) :: rest =>
      match nth_error events n, option_map (nth_error paths) next with
      | Some a, None => follow run rest (paths ++ [(a, a)])
      | Some a, Some (Some (b, last)) =>
          if comes_first run a b && hop a b then follow run rest (paths ++ [(a, last)]) else None
      | _, _ => None
      end
  end.

Definition names (events : list op) (n : nat) (o : op) :=
  match nth_error events n with Some e => op_beq e o | None => false end.

Definition joins (a b : op) (path : option (op * op)) :=
  match path with
  | Some (first, last) => (op_beq a first || hop a first) && (op_beq last b || hop last b)
  | None => false
  end.

Definition has_chain (chains : list (nat * nat * nat)) (paths : list (op * op)) (a b : op) :=
  hop a b
  || let events := events in
     existsb (fun '(m, n, link) => names events m a && names events n b && joins a b (nth_error paths link)) chains.

(** Conflicts *)

(* b must follow each access that it conflicts with, back to the last write. `earlier` has the latest first. *)
Fixpoint follows_since_write (ordered : op -> op -> bool) (b : op) (earlier : list op) :=
  match earlier with
  | [] => true
  | a :: rest =>
      if conflict a b then ordered a b && (is_write a || follows_since_write ordered b rest)
      else follows_since_write ordered b rest
  end.

Fixpoint orders_conflicts (ordered : op -> op -> bool) (past : list op) :=
  match past with
  | [] => true
  | b :: earlier => follows_since_write ordered b earlier && orders_conflicts ordered earlier
  end.

(** Values *)

Definition reads_defined (s : state) :=
  forallb (fun o => negb (existsb (source_beq Leftover) (result s o))) (filter is_load (past s)).

Definition leaves_no_message (s : state) :=
  forallb (fun a => existsb (in_one_message 1 a) (past s)) (filter (is Send) (past s)).

Definition same_multiset (u v : value) :=
  forallb (fun x => count_occ source_eq_dec u x =? count_occ source_eq_dec v x) (u ++ v).

Definition meets_goal (s : state) :=
  forallb (fun '(r, offset, chunks) => same_multiset (memory s (cell_at r (Output, offset) 0)) (sum_of chunks)) goal.

Definition check (c : certificate) : bool :=
  well_formed
  && lists_each_event_once (order c)
  && let events := events in
     let run := map (fun n => nth n events (Op 0 0 0 0 Start)) (order c) in
     match replay (setting c) launch run, follow run (links c) [] with
     | Some s, Some paths =>
         forallb (has (past s)) ops
         && leaves_no_message s
         && forallb (fun '(_, _, link) => link <? length paths) (chains c)
         && orders_conflicts (has_chain (chains c) paths) (past s)
         && reads_defined s
         && meets_goal s
     | _, _ => false
     end.

End Checker.
