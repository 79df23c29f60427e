(* A chain of hops orders its ends in every run.

   A hop does not always: the two loads of a `re` come in any order. And of a copy onto itself more is needed, that no
   write comes between its load and its store. Both are met by taking each lane that does not communicate as one, and
   calling its operations twins. A hop between others than twins orders all the twins of its ends. *)
From Coq Require Export Relations.
From Theory Require Export Checker Runs.

Section Chains.
Context {T : task}.

Definition in_lane (o : op) := is Start o = false /\ is Finish o = false.
Definition twins (a b : op) :=
  a = b \/ part Add a = part Add b /\ in_lane a /\ in_lane b /\ communicates (step_of a) = false.

Lemma same_lane_step a b : part Add a = part Add b -> step_of a = step_of b.
Proof. exact (f_equal step_of (x := part Add a) (y := part Add b)). Qed.

Lemma twins_refl a : twins a a.
Proof. now left. Qed.

Lemma twins_sym a b : twins a b -> twins b a.
Proof. intros [->|(E & ? & ? & ?)]; [now left|right]. rewrite <- (same_lane_step _ _ E). auto. Qed.

Lemma twins_trans a b c : twins a b -> twins b c -> twins a c.
Proof. intros [->|AB] [<-|BC]; unfold twins; intuition congruence. Qed.

Lemma no_twin a b : communicates (step_of a) = true -> twins a b -> b = a.
Proof. unfold twins. intuition congruence. Qed.

Lemma step_does o : In o ops -> in_lane o -> does (kind o) (step_of o) = true.
Proof.
  intros I [? ?]. apply in_flat_map in I as ([[r id] b] & _ & I). apply in_flat_map in I as (p & _ & I).
  unfold ops_of_step in I. rewrite !in_app_iff in I. destruct I as [[<-|[]]|[I|[<-|[]]]]; try easy.
  apply in_flat_map in I as (l & _ & I). apply in_map_iff in I as (k & <- & I).
  apply existsb_exists. exists k. split; [exact I | now destruct k].
Qed.

Lemma gathered_before k o :
  In k [LoadSrc; LoadDst; Receive] -> does k (step_of o) = true -> precedes (part k o) (part Add o).
Proof. intros. apply source_precedes, (in_map (fun k => part k (part Add o))), filter_In. auto. Qed.

Lemma added_before k o : k = Send \/ k = Store -> precedes (part Add o) (part k o).
Proof. intros [->| ->]; apply source_precedes; now left. Qed.

Lemma part_self o : part (kind o) o = o.
Proof. now destruct o. Qed.

Lemma load_precedes_add a : In a ops -> is_load a = true -> precedes a (part Add a).
Proof.
  intros I L. rewrite <- (part_self a) at 1. unfold is_load, is in L.
  apply gathered_before; [|apply step_does; auto; unfold in_lane, is]; destruct (kind a); cbn; auto; easy.
Qed.

Lemma load_precedes_store a b :
  In a ops -> part Add a = part Add b -> is_load a = true -> kind b = Store -> precedes a b.
Proof.
  intros I E L K. apply precedes_trans with (part Add a); [now apply load_precedes_add|].
  rewrite E, <- (part_self b), K. apply (added_before Store b). auto.
Qed.

Definition ordered_as_twins (a b : op) :=
  twins a b \/ forall a' b', twins a a' -> twins b b' -> In a' ops -> precedes a' b'.

Lemma twins_agree a b : twins a b ->
  rank b = rank a /\ block_id b = block_id a /\ position b = position a /\ step_of b = step_of a
  /\ is Start b = is Start a /\ is Finish b = is Finish a.
Proof.
  intros [->|(E & [-> ->] & [-> ->] & _)]; [easy|]. pose proof (same_lane_step _ _ E). now injection E.
Qed.

Lemma program_order_hop a b : in_program_order a b = true -> ordered_as_twins a b.
Proof.
  intros O. right. intros a' b' (A1 & A2 & A3 & _ & A4 & _)%twins_agree (B1 & B2 & B3 & _ & _ & B4)%twins_agree I.
  destruct (op_beq a' b') eqn:E; [apply internal_op_dec_bl in E as ->; apply precedes_refl|].
  apply program_order_precedes; auto. unfold in_program_order, same_step, same_block in *.
  rewrite A1, A2, A3, A4, B1, B2, B3, B4, E. destruct (op_beq a b); auto. rewrite andb_false_r, orb_false_r in O.
  now rewrite O.
Qed.

Lemma finish_comes_last a p :
  In a ops -> is Finish p = true -> rank a = rank p -> block_id a = block_id p -> position a <= position p ->
  precedes a p.
Proof.
  intros I F ? ? ?. destruct (op_beq a p) eqn:E; [apply internal_op_dec_bl in E as ->; apply precedes_refl|].
  apply program_order_precedes; auto. unfold in_program_order, same_step, same_block. rewrite E, F, orb_true_r. lia.
Qed.

Lemma flag_hop_sound a b : flag_hop a b = true -> ordered_as_twins a b.
Proof.
  intros H. right. intros a' b' (? & ? & ? & _)%twins_agree (? & _ & _ & Step & _)%twins_agree I s R D.
  apply (was_ready _ _ _ R) in D as [_ (_ & _ & Flag & _)%ready_spec].
  unfold flag_hop, flag_is_set in *. rewrite Step in Flag. destruct (wait (step_of b)) as [[depid deps]|]; [|easy].
  apply existsb_exists in Flag as (p & D & P).
  rewrite !andb_true_iff, !Nat.eqb_eq in *. destruct P as [[[[F Rank] <-] ?] Publishes], H as [[Rank' ?] Silent].
  apply (finish_comes_last a' p); auto; try congruence.
  destruct (le_lt_dec (position a') (position p)); auto.
  rewrite forallb_forall in Silent. specialize (Silent (position p)). rewrite in_seq in Silent.
  replace (rank a) with (rank p) in Silent by congruence. change (step_of (Op _ _ _ _ _)) with (step_of p) in Silent.
  rewrite Publishes in Silent. discriminate Silent. lia.
Qed.

Lemma lane_hop_sound a b : In a ops -> In b ops -> lane_hop a b = true -> ordered_as_twins a b.
Proof.
  intros IA IB [Same Kinds]%andb_true_iff.
  assert (E : part Add a = part Add b) by (unfold same_step, same_block, part in *; f_equal; lia).
  assert (in_lane a /\ in_lane b) as [LA LB] by (unfold in_lane, is; now destruct (kind a), (kind b)).
  destruct (communicates (step_of a)) eqn:C; [right | left; right; auto].
  pose proof (step_does b IB LB) as Does. rewrite (same_lane_step _ _ E) in C.
  intros a' b' ->%no_twin ->%no_twin _; auto; [|now rewrite (same_lane_step _ _ E)].
  pose proof (part_self a) as A. pose proof (part_self b) as B.
  destruct (kind a) eqn:KA, (kind b) eqn:KB; try easy;
    try (apply load_precedes_store; auto; now rewrite <- A).
  - unfold communicates, does in *. now destruct (type (step_of b)).
  - rewrite <- B, <- E. apply load_precedes_add; auto. now rewrite <- A.
  - rewrite <- A, <- B, E. apply added_before. auto.
Qed.

Lemma part_in_ops k o : In o ops -> in_lane o -> does k (step_of o) = true -> In (part k o) ops.
Proof.
  intros I [? ?] (k' & K & <-%internal_op_kind_dec_bl)%existsb_exists.
  apply in_flat_map in I as ([[r id] b] & ? & I). apply in_flat_map in I as (p & ? & I).
  apply in_flat_map. exists (r, id, b). split; auto. apply in_flat_map. exists p. split; auto.
  unfold ops_of_step in *. rewrite !in_app_iff in *. destruct I as [[<-|[]]|[I|[<-|[]]]]; try easy.
  apply in_flat_map in I as (l & ? & I). apply in_map_iff in I as (? & <- & _).
  right. left. apply in_flat_map. exists l. split; auto. now apply (in_map (Op r id p l)).
Qed.

Lemma message_hop_sound a b : In a ops -> message_hop a b = true -> ordered_as_twins a b.
Proof.
  intros I [[KA%is_spec KB%is_spec]%andb_true_iff M]%andb_true_iff.
  assert (does Send (step_of a) = true /\ does Receive (step_of b) = true) as [S R].
  { unfold in_one_message, sends_to in M. change (step_of (part ?k ?o)) with (step_of o) in M. lia. }
  right. intros a' b' ->%no_twin ->%no_twin _; try (unfold communicates; lia).
  rewrite <- (part_self a), <- (part_self b), KA, KB.
  apply precedes_trans with (part Send a); [apply added_before; auto|].
  apply precedes_trans with (part Receive b); [|apply gathered_before; cbn [In]; auto].
  apply source_precedes, filter_In. split; auto. apply part_in_ops; auto. unfold in_lane, is. now rewrite KA.
Qed.

Definition chain := clos_refl_trans op (fun a b => In a ops /\ In b ops /\ hop a b = true).

Lemma chain_in_ops a b : chain a b -> In b ops -> In a ops.
Proof. induction 1; tauto. Qed.

Theorem chain_sound a b : chain a b -> In b ops -> ordered_as_twins a b.
Proof.
  induction 1 as [a b (? & ? & H)|a|a m b _ AM MB' MB]; intros I.
  - unfold hop in H. rewrite !orb_true_iff in H.
    intuition auto using program_order_hop, lane_hop_sound, flag_hop_sound, message_hop_sound.
  - now left; left.
  - pose proof (chain_in_ops m b MB' I) as IM. destruct (AM IM) as [TA|PA], (MB I) as [TB|PB].
    + left. now apply twins_trans with m.
    + right. intros. apply PB; eauto using twins_trans, twins_sym.
    + right. intros. apply PA; eauto using twins_trans.
    + right. intros. apply precedes_trans with m; auto using twins_refl.
Qed.

End Chains.
