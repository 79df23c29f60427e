(* No operation disables another, since each waits only for others to have happened. So one run that ends shows that no
   run is stuck. *)
From Coq Require Export Lia ZifyBool.
From Theory Require Export Semantics.

Lemma op_beq_spec a b : reflect (a = b) (op_beq a b).
Proof. apply iff_reflect. split; [apply internal_op_dec_lb | apply internal_op_dec_bl]. Qed.

Lemma cell_beq_spec c d : reflect (c = d) (cell_beq c d).
Proof. apply iff_reflect. split; [apply internal_cell_dec_lb | apply internal_cell_dec_bl]. Qed.

Lemma is_spec k o : is k o = true <-> kind o = k.
Proof. split; [apply internal_op_kind_dec_bl | apply internal_op_kind_dec_lb]. Qed.

Lemma has_spec l o : has l o = true <-> In o l.
Proof.
  unfold has. rewrite existsb_exists. split.
  - intros (x & ? & E). destruct (op_beq_spec o x); congruence.
  - exists o. destruct (op_beq_spec o o); auto.
Qed.

Lemma all_had l past : forallb (has past) l = true <-> incl l past.
Proof. rewrite forallb_forall. split; intros H o ?; apply has_spec; auto. Qed.

Section Runs.
Context {T : task}.

Lemma ready_spec f past b :
  ready f past b = true <->
  (forall a, In a ops -> in_program_order a b || holds_up f a b = true -> In a past)
  /\ incl (sources b) past /\ flag_is_set past b = true /\ has_a_sender b = true.
Proof.
  unfold ready. rewrite !andb_true_iff, !all_had. unfold incl at 1. setoid_rewrite filter_In. firstorder.
Qed.

Lemma enabled_spec f s b : enabled f s b = true <-> In b ops /\ ~ In b (past s) /\ ready f (past s) b = true.
Proof. unfold enabled. rewrite <- !has_spec. lia. Qed.

Lemma ready_monotone f past more b : incl past more -> ready f past b = true -> ready f more b = true.
Proof.
  rewrite !ready_spec. intros I (Waits & Sources & Flag & ?). repeat split; eauto using incl_tran.
  unfold flag_is_set in *. destruct (wait (step_of b)) as [[depid deps]|]; auto.
  apply existsb_exists in Flag as (a & ? & ?). apply existsb_exists. eauto.
Qed.

Lemma holds_up_less g f a b : no_tighter g f -> holds_up g a b = true -> holds_up f a b = true.
Proof. destruct 1; cbn [holds_up]; lia. Qed.

Lemma reachable_looser g f s : no_tighter g f -> reachable f s -> reachable g s.
Proof.
  intros L. induction 1 as [|s b _ IH E]; constructor; auto.
  rewrite enabled_spec, ready_spec in *. destruct E as (? & ? & Waits & ? & ? & ?). repeat split; auto.
  intros a ? ?. apply Waits; auto. pose proof (holds_up_less g f a b L). lia.
Qed.

Lemma unbounded f s : reachable f s -> reachable Unbounded s.
Proof. apply reachable_looser. constructor. Qed.

Lemma was_ready f s b : reachable f s -> In b (past s) -> In b ops /\ ready f (past s) b = true.
Proof.
  induction 1 as [|s c _ IH E]; [easy|]. apply enabled_spec in E as (? & _ & ?).
  intros [<-|D]; [|destruct (IH D)]; split; auto; apply ready_monotone with (past s); auto; now right.
Qed.

Lemma past_in_ops f s b : reachable f s -> In b (past s) -> In b ops.
Proof. apply was_ready. Qed.

Lemma runs_are_bounded f s : reachable f s -> length (past s) <= length ops.
Proof.
  intros R. apply NoDup_incl_length; [|intro; eauto using past_in_ops].
  induction R as [|s b _ IH E]; constructor; auto. now apply enabled_spec in E.
Qed.

(* The first operation of t that s lacks is enabled in s. *)
Lemma catches_up f s t : reachable f t -> incl (past t) (past s) \/ exists b, enabled f s b = true.
Proof.
  induction 1 as [|t b _ [I|?] E]; [now left| |now right].
  destruct (in_dec op_eq_dec b (past s)); [left; now apply incl_cons|].
  right. exists b. rewrite enabled_spec in *. destruct E as (? & _ & ?). eauto using ready_monotone.
Qed.

(* In every run with any FIFOs, a has happened once b has. *)
Definition precedes (a b : op) := forall s, reachable Unbounded s -> In b (past s) -> In a (past s).

Lemma precedes_refl a : precedes a a.
Proof. now intro. Qed.

Lemma precedes_trans a b c : precedes a b -> precedes b c -> precedes a c.
Proof. unfold precedes. auto. Qed.

Lemma precedes_enabled f s a b :
  reachable f s -> enabled f s b = true -> precedes a b -> b = a \/ In a (past s).
Proof. intros R E P. apply (P (perform s b)); [apply (unbounded f); now constructor | now left]. Qed.

Lemma precedes_antisym f s a b : reachable f s -> In a (past s) -> precedes a b -> precedes b a -> a = b.
Proof.
  induction 1 as [|s c R IH E]; [easy|]. intros [->|?] AB BA; auto.
  destruct (precedes_enabled f s b a R E BA) as [|D]; auto.
  apply enabled_spec in E as (_ & [] & _). eauto using unbounded.
Qed.

Lemma source_precedes a b : In a (sources b) -> precedes a b.
Proof. intros I s R D. apply (was_ready _ _ _ R) in D as [_ D]. apply ready_spec in D. now apply D. Qed.

Lemma program_order_precedes a b : In a ops -> in_program_order a b = true -> precedes a b.
Proof.
  intros I O s R D. apply (was_ready _ _ _ R) in D as [_ D]. apply ready_spec in D as [D _].
  apply D; auto. now rewrite O.
Qed.

End Runs.
