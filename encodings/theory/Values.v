(* If all runs order each two conflicting accesses alike, then each load reads the same write in every run, and so each
   operation has one result. *)
From Theory Require Export Chains.

Section Values.
Context {T : task}.

Hypothesis conflicts_are_chained :
  forall a b, In a ops -> In b ops -> conflict a b = true -> chain a b \/ chain b a.

Lemma conflict_spec a b :
  conflict a b = true <->
  is_access a = true /\ is_access b = true /\ cell_of a = cell_of b /\ (is_write a = true \/ is_write b = true).
Proof. unfold conflict. destruct (cell_beq_spec (cell_of a) (cell_of b)); intuition lia. Qed.

Lemma conflict_sym a b : conflict a b = true -> conflict b a = true.
Proof. rewrite !conflict_spec. intuition. Qed.

Lemma write_is_store o : is_write o = true -> kind o = Store.
Proof. intros [? _]%andb_true_iff. now apply is_spec. Qed.

Lemma store_and_twin w o : In o ops -> kind w = Store -> is_access o = true -> part Add o = part Add w -> precedes o w.
Proof.
  intros I K [L|K'%is_spec]%orb_true_iff E; [now apply load_precedes_store|].
  replace o with w by (destruct o, w; cbv in E, K, K'; congruence). apply precedes_refl.
Qed.

Lemma chained_conflict a b : In a ops -> In b ops -> conflict a b = true -> chain a b -> precedes a b \/ precedes b a.
Proof.
  intros IA IB (? & ? & _ & W)%conflict_spec C.
  destruct (chain_sound a b C IB) as [[->|[E _]]|]; auto using precedes_refl, twins_refl.
  destruct W; auto using store_and_twin, write_is_store.
Qed.

Lemma conflicts_are_ordered a b : In a ops -> In b ops -> conflict a b = true -> precedes a b \/ precedes b a.
Proof.
  intros IA IB C. destruct (conflicts_are_chained a b IA IB C); [|apply or_comm];
    auto using chained_conflict, conflict_sym.
Qed.

Definition writes (c : cell) (w : op) := In w ops /\ is_write w = true /\ cell_of w = c.

Lemma writes_conflict w b : writes (cell_of b) w -> is_access b = true -> conflict w b = true.
Proof. intros (_ & W & ?) ?. apply conflict_spec. repeat split; auto. unfold is_write, is_access in *. lia. Qed.

Lemma past_writes f s w b : reachable f s -> enabled f s b = true -> is_access b = true ->
  writes (cell_of b) w -> In w (past s) -> precedes w b.
Proof.
  intros R (I & New & _)%enabled_spec A W D.
  destruct (conflicts_are_ordered w b (proj1 W) I (writes_conflict w b W A)); auto.
  destruct New. eauto using unbounded.
Qed.

(* v is what the last of the writes P has stored in c, or what c held at launch if there is none. *)
Definition latest (result : op -> value) (c : cell) (P : op -> Prop) (v : value) :=
  (exists w, writes c w /\ P w /\ (forall w', writes c w' -> P w' -> precedes w' w) /\ v = result w)
  \/ (forall w, writes c w -> ~ P w) /\ v = at_launch c.

Lemma latest_ext r r' c (P Q : op -> Prop) v :
  latest r c P v -> (forall w, writes c w -> P w <-> Q w) -> (forall w, P w -> r w = r' w) -> latest r' c Q v.
Proof.
  intros [(w & W & D & Last & ->)|[None ->]] PQ Same; [left; exists w | right]; repeat (split; auto).
  - now apply PQ.
  - intros w' W' Q'%PQ; auto.
  - intros w W Q'%PQ; auto. now apply (None w).
Qed.

Lemma latest_unique f s r c (P : op -> Prop) u v :
  reachable f s -> (forall w, P w -> In w (past s)) -> latest r c P u -> latest r c P v -> u = v.
Proof.
  intros R Past [(w & W & D & ? & ->)|[N ->]] [(w' & W' & D' & ? & ->)|[N' ->]]; auto.
  - f_equal. eauto using precedes_antisym.
  - now destruct (N' w).
  - now destruct (N w').
Qed.

Definition explained (s : state) (o : op) :=
  if is_load o then latest (result s) (cell_of o) (fun w => precedes w o) (result s o)
  else result s o = flat_map (result s) (sources o).

Definition consistent (s : state) :=
  (forall c, latest (result s) c (fun w => In w (past s)) (memory s c)) /\ forall o, In o (past s) -> explained s o.

Lemma flat_map_agrees {A B} (f g : A -> list B) l : (forall a, In a l -> f a = g a) -> flat_map f l = flat_map g l.
Proof. intros. rewrite !flat_map_concat_map. f_equal. now apply map_ext_in. Qed.

(* No write has come since a copy onto itself loaded its value. *)
Lemma write_back_keeps f s b : reachable f s -> consistent s -> enabled f s b = true ->
  kind b = Store -> writes_back b = true -> flat_map (result s) (sources b) = memory s (cell_of b).
Proof.
  intros R [Memory Results] E K Back. pose proof (unbounded _ _ R) as U. set (load := part LoadSrc b).
  assert (type (step_of b) = T_cpy /\ cell_of load = cell_of b) as [Copy Cell].
  { unfold writes_back in Back. destruct (type (step_of b)); try easy. auto using internal_cell_dec_bl. }
  assert (Sb : sources b = [part Add b]) by (unfold sources; now rewrite K).
  assert (Sa : sources (part Add b) = [load]).
  { unfold sources, does. change (step_of (part Add b)) with (step_of b). now rewrite Copy. }
  apply enabled_spec in E as (I & New & (_ & Sources & _)%ready_spec). rewrite Sb in *.
  assert (Added : In (part Add b) (past s)) by (apply Sources; now left).
  assert (Loaded : In load (past s)) by (apply (source_precedes load (part Add b)); auto; rewrite Sa; now left).
  cbn [flat_map]. rewrite (Results _ Added : _ = _), Sa. cbn [flat_map]. rewrite !app_nil_r.
  apply (latest_unique f s (result s) (cell_of b) (fun w => In w (past s))); auto.
  rewrite <- Cell at 1. apply (latest_ext _ _ _ _ _ _ (Results _ Loaded)); auto.
  rewrite Cell. intros w W. split; [auto | intros D]. pose proof W as (IW & Write & _).
  assert (w <> b) by congruence. pose proof (write_is_store w Write) as KW.
  assert (NoTwin : ~ twins w b) by (intros [|[Same _]]; destruct w, b; try cbv in Same, K, KW; congruence).
  destruct (conflicts_are_chained w b) as [C|C]; auto.
  - apply writes_conflict; auto. unfold is_access, is. rewrite K. apply orb_true_r.
  - destruct (chain_sound _ _ C I) as [|P]; [easy|]. apply P; auto using twins_refl.
    right. unfold in_lane, is, communicates, does. now rewrite K, Copy.
  - destruct (chain_sound _ _ C IW) as [?%twins_sym|P]; [easy|]. destruct New. apply (P b w); auto using twins_refl.
Qed.

Lemma result_stays f s b o : enabled f s b = true -> In o (past s) -> result s o = result (perform s b) o.
Proof. intros (_ & New & _)%enabled_spec D. cbn [perform result]. destruct (op_beq_spec o b); congruence. Qed.

Lemma new_result s b :
  result (perform s b) b = if is_load b then memory s (cell_of b) else flat_map (result s) (sources b).
Proof. cbn [perform result]. now destruct (op_beq_spec b b). Qed.

Lemma store_is_no_load b : is Store b = true -> is_load b = false.
Proof. unfold is_load, is. now destruct (kind b). Qed.

Lemma load_sees f s w b : reachable f s -> enabled f s b = true -> is_load b = true ->
  writes (cell_of b) w -> In w (past s) <-> precedes w b.
Proof.
  intros R E L W. split.
  - apply (past_writes f s); auto. unfold is_access. lia.
  - intros [<-|]%(precedes_enabled f s); auto.
    destruct W as (_ & [?%store_is_no_load _]%andb_true_iff & _). congruence.
Qed.

Lemma memory_stays_consistent f s b c : reachable f s -> consistent s -> enabled f s b = true ->
  latest (result (perform s b)) c (fun w => In w (b :: past s)) (memory (perform s b) c).
Proof.
  intros R C E. pose proof (proj1 (enabled_spec _ _ _) E) as (I & _).
  assert (Untouched : ~ writes c b -> latest (result (perform s b)) c (fun w => In w (b :: past s)) (memory s c)).
  { intros N. apply (latest_ext _ _ _ _ _ _ (proj1 C c)); [|eauto using result_stays].
    cbn [In]. intuition congruence. }
  cbn [perform memory]. destruct (is Store b) eqn:K; cycle 1.
  { apply Untouched. unfold writes, is_write. now rewrite K. }
  destruct (cell_beq_spec c (cell_of b)) as [->|]; [|apply Untouched; unfold writes; intuition congruence].
  destruct (writes_back b) eqn:Back.
  - rewrite (store_is_no_load b K), (write_back_keeps f) by (auto; now apply is_spec).
    apply Untouched. unfold writes, is_write. now rewrite K, Back.
  - left. exists b. rewrite new_result. repeat split; [auto | unfold is_write; lia | now left |].
    intros w W [<-|D]; [apply precedes_refl | apply (past_writes f s); auto]. unfold is_access. lia.
Qed.

Lemma results_stay_explained f s b o : reachable f s -> consistent s -> enabled f s b = true ->
  In o (b :: past s) -> explained (perform s b) o.
Proof.
  intros R [Memory Results] E D. pose proof (unbounded _ _ R) as U. pose proof (fun o => result_stays f s b o E) as Stays.
  unfold explained. destruct D as [<-|D].
  - rewrite new_result. destruct (is_load b) eqn:L.
    + apply (latest_ext _ _ _ _ _ _ (Memory _)); auto. intros w W. now apply (load_sees f).
    + apply enabled_spec in E as (_ & _ & (_ & Sources & _)%ready_spec). apply flat_map_agrees. auto.
  - rewrite <- (Stays o D). specialize (Results o D). unfold explained in Results. destruct (is_load o).
    + apply (latest_ext _ _ _ _ _ _ Results); [easy | auto].
    + rewrite Results. apply flat_map_agrees. intros a ?%source_precedes. auto.
Qed.

Lemma reachable_consistent f s : reachable f s -> consistent s.
Proof.
  induction 1; split; [right; auto | easy | intro; now apply (memory_stays_consistent f) |].
  intro. now apply (results_stay_explained f).
Qed.

Theorem results_agree f g s t : reachable f s -> reachable g t -> finished t ->
  forall o, In o (past s) -> result s o = result t o.
Proof.
  intros R RT Fin. induction R as [|s b R IH E]; [easy|].
  intros o [<-|]; [|rewrite <- (result_stays f); auto].
  pose proof (proj1 (enabled_spec _ _ _) E) as (I%Fin & _ & (_ & Sources & _)%ready_spec).
  pose proof (proj2 (reachable_consistent g t RT) b I) as InT. unfold explained in InT.
  rewrite new_result. destruct (is_load b) eqn:L.
  - refine (latest_unique g t _ _ _ _ _ RT _ _ InT); [eauto using unbounded|].
    apply (latest_ext _ _ _ _ _ _ (proj1 (reachable_consistent f s R) _)); auto.
    intros w W. now apply (load_sees f).
  - rewrite InT. apply flat_map_agrees. auto.
Qed.

Theorem memories_agree f g s t c :
  reachable f s -> reachable g t -> finished s -> finished t -> memory s c = memory t c.
Proof.
  intros R RT FS FT. refine (latest_unique g t _ _ _ _ _ RT _ _ (proj1 (reachable_consistent g t RT) c)); auto.
  apply (latest_ext _ _ _ _ _ _ (proj1 (reachable_consistent f s R) c)); [|now apply (results_agree f g)].
  intros w [I _]. split; auto.
Qed.

End Values.
