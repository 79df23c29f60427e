(* What each check shows, and the theorem. *)
From Theory Require Export Values.

Section Soundness.
Context {T : task}.

Lemma attempts_reachable f l : forall s, reachable f s -> reachable f (fold_left (attempt f) l s).
Proof.
  induction l as [|o l IH]; auto. intros s R. apply IH. unfold attempt.
  destruct (enabled f s o) eqn:E; auto using by_step.
Qed.

Lemma replay_reachable f run : forall s t, reachable f s -> replay f s run = Some t -> reachable f t.
Proof.
  induction run as [|e run IH]; cbn [replay]; [congruence|]. intros s t R.
  destruct (took_place _ e); [|easy]. now apply IH, (attempts_reachable f [_]), attempts_reachable.
Qed.

Definition is_path (p : op * op) := In (fst p) ops /\ In (snd p) ops /\ chain (fst p) (snd p).

Lemma hop_or_same a b : In a ops -> In b ops -> op_beq a b || hop a b = true -> chain a b.
Proof. destruct (op_beq_spec a b) as [->|]; intros; [apply rt_refl | now apply rt_step]. Qed.

Lemma follow_sound run links : forall paths all,
  Forall is_path paths -> follow run links paths = Some all -> Forall is_path all.
Proof.
  induction links as [|[n next] links IH]; cbn [follow]; [congruence|]. intros paths all Paths.
  destruct (nth_error events n) as [a|] eqn:A; [|easy]. apply nth_error_In, filter_In in A as [A _].
  destruct next as [next|]; cbn [option_map].
  - destruct (nth_error paths next) as [[b last]|] eqn:B; [|easy].
    apply nth_error_In, (proj1 (Forall_forall _ _) Paths) in B as (? & ? & ?).
    destruct (hop a b) eqn:Hop, (comes_first run a b); try easy.
    apply IH, Forall_app. split; auto. constructor; auto. repeat split; auto.
    apply rt_trans with b; auto. now apply rt_step.
  - apply IH, Forall_app. split; auto. constructor; auto. repeat split; auto. apply rt_refl.
Qed.

Lemma has_chain_sound chains paths a b :
  Forall is_path paths -> In a ops -> In b ops -> has_chain chains paths a b = true -> chain a b.
Proof.
  intros Paths A B [H|([[m n] link] & _ & [_ J]%andb_true_iff)%existsb_exists]%orb_true_iff; [now apply rt_step|].
  destruct (nth_error paths link) as [[first last]|] eqn:P; [|easy].
  apply nth_error_In, (proj1 (Forall_forall _ _) Paths) in P as (? & ? & ?). apply andb_true_iff in J as [? ?].
  apply rt_trans with first; [|apply rt_trans with last; auto]; now apply hop_or_same.
Qed.

(* An access before the last write conflicts with that write too, and reaches b through it. *)
Lemma follows_all ordered b earlier :
  (forall a, In a earlier -> ordered a b = true -> chain a b) ->
  ForallOrdPairs (fun later a => conflict a later = true -> chain a later) earlier ->
  follows_since_write ordered b earlier = true -> forall a, In a earlier -> conflict a b = true -> chain a b.
Proof.
  intros Sound. induction 1 as [|w rest Before _ IH]; [easy|]. cbn [follows_since_write In] in *.
  destruct (conflict w b) eqn:C; [|intros ? a [<-|]; [congruence | auto]].
  intros [O [W|]%orb_true_iff]%andb_true_iff a [<-|I] AB; auto.
  apply rt_trans with w; [|now apply Sound; auto]. apply (proj1 (Forall_forall _ _) Before a I).
  rewrite conflict_spec in *. intuition congruence.
Qed.

Lemma orders_all ordered past :
  (forall a b, In a past -> In b past -> ordered a b = true -> chain a b) -> orders_conflicts ordered past = true ->
  ForallOrdPairs (fun later a => conflict a later = true -> chain a later) past.
Proof.
  induction past as [|b earlier IH]; [constructor|]. cbn [orders_conflicts In]. intros Sound [? ?]%andb_true_iff.
  constructor; auto. apply Forall_forall, (follows_all ordered); auto.
Qed.

Lemma same_multiset_sound u v : same_multiset u v = true -> Permutation u v.
Proof.
  intros H. apply (Permutation_count_occ source_eq_dec). intros x.
  destruct (in_dec source_eq_dec x (u ++ v)) as [I|N].
  - now apply Nat.eqb_eq, (proj1 (forallb_forall _ _) H).
  - rewrite in_app_iff, !(count_occ_In source_eq_dec) in N. lia.
Qed.

Lemma one_run_for_all f t :
  reachable f t -> finished t -> (forall a b, In a ops -> In b ops -> conflict a b = true -> chain a b \/ chain b a) ->
  well_formed = true -> leaves_no_message t = true -> reads_defined t = true -> meets_goal t = true -> correct f.
Proof.
  unfold leaves_no_message, reads_defined, meets_goal. rewrite !forallb_forall. setoid_rewrite filter_In.
  intros RT Fin Chained Formed Empty Defined Goal. split; auto.
  - intros g s L R. destruct (catches_up g s t (reachable_looser g f t L RT)); [left; intro|]; auto.
  - apply runs_are_bounded.
  - intros g s a b R A B C. pose proof A as (IA & ? & _)%enabled_spec. pose proof B as (IB & ? & _)%enabled_spec.
    destruct (conflicts_are_ordered Chained a b IA IB C) as [P|P]; apply (precedes_enabled g s) in P; intuition.
  - intros g s b R E L Undefined. pose proof E as (I%Fin & _)%enabled_spec.
    specialize (Defined b (conj I L)). apply negb_true_iff, not_true_iff_false in Defined.
    apply Defined, existsb_exists. exists Leftover. split; auto.
    rewrite <- (results_agree Chained g f (perform s b) t), new_result, L; auto using by_step. now left.
  - intros g s a R FS D K. apply (past_in_ops g s a R), Fin in D.
    destruct (proj1 (existsb_exists _ _) (Empty a (conj D K))) as (b & ? & ?). eauto using past_in_ops.
  - intros g s r offset chunks R FS I. rewrite (memories_agree Chained g f s t); auto.
    apply same_multiset_sound, (Goal _ I).
Qed.

Theorem check_is_sound (c : certificate) : check c = true -> correct (setting c).
Proof.
  unfold check. cbv zeta.
  destruct (replay _ _ _) as [t|] eqn:R; [|lia]. apply replay_reachable in R; [|constructor].
  destruct (follow _ _ _) as [paths|] eqn:Paths; [|lia]. apply follow_sound in Paths; [|constructor].
  rewrite !andb_true_iff. intros Checks. assert (Fin : finished t) by (apply all_had; tauto).
  apply (one_run_for_all _ t); try tauto. intros a b A%Fin B%Fin C.
  assert (Pairs : orders_conflicts (has_chain (chains c) paths) (past t) = true) by tauto.
  apply orders_all in Pairs; [|eauto using has_chain_sound, past_in_ops].
  destruct (ForallOrdPairs_In Pairs a b A B) as [->|[|]]; auto using conflict_sym. left. apply rt_refl.
Qed.

End Soundness.
