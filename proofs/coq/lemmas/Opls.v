(* OPLS is least squares over the Krylov space too: filtering takes one dimension, that of w_o, out of that space. *)
From PLS Require Import Prelude Code Statements Vectors Steps Krylov.

Section Opls.
Variables (K : rcfType) (n p : nat) (f : 'cV[K]_n).
Implicit Types (E : 'M[K]_(n, p)) (x b : 'cV[K]_p).

Lemma krylov_one E : krylov_space E f 1 = <[E^T *m f]>%VS.
Proof. exact: span_seq1. Qed.

(* If Eᵀf is an eigenvector, or zero, the Krylov spaces stay on its line. *)
Lemma krylov_line E a k (s := E^T *m f) : E^T *m (E *m s) = a *: s -> (\dim (krylov_space E f k.+1) <= (s != 0%R))%N.
Proof.
move=> eigen; rewrite -dim_vline; apply/dimvS/subvP; elim: k => [|k IH]; first by rewrite krylov_one.
by apply: krylov_within => [|_ /IH/vlineP[c ->]]; rewrite -?scalemxAr ?eigen ?memvZ ?memv_line.
Qed.

(** One orthogonal component. w_o is the part of EᵀEs that is orthogonal to s = Eᵀf, of any length. *)

Section Filter.
Variables (E : 'M[K]_(n, p)) (w_o : 'cV[K]_p) (alpha beta : K).
Local Notation s := (E^T *m f).
Local Notation t_o := (E *m w_o).
Local Notation p_o := (loading E t_o).
Local Notation E' := (deflate E t_o p_o).
Local Notation space := (krylov_space E f).
Local Notation space' := (krylov_space E' f).
Hypotheses (across : dot s w_o = 0) (parts : E^T *m (E *m s) = alpha *: s + beta *: w_o).
Hypotheses (beta0 : beta != 0) (w_o0 : w_o != 0).

Lemma filter_overlap : dot (E *m s) t_o != 0.
Proof. by rewrite -dot_mulT parts dotDl !dotZl across mulr0 add0r mulf_neq0 ?square_eq0. Qed.
Lemma filter_first : E'^T *m f = s.
Proof. by rewrite deflateT dot_mul dotC across scale0r subr0. Qed.
Lemma filter_normal x : dot t_o (E' *m x) = 0.
Proof. by rewrite -dot_mulT deflateT times_score subrr dot0l. Qed.
Lemma filter_next x : E'^T *m (E' *m x) = E^T *m (E *m x) - dot p_o x *: (E^T *m t_o).
Proof. by rewrite deflateT filter_normal scale0r subr0 deflateE mulmxBr -scalemxAr. Qed.

Lemma filter_weight_in k : w_o \in space k.+2.
Proof.
rewrite -(scalerK beta0 w_o) -(addKr (alpha *: s) (beta *: w_o)) -parts.
by rewrite memvZ // memvD ?memvN ?memvZ ?krylov_next ?krylov_first.
Qed.

(* The space of E is that of the filtered E, with w_o added. *)
Lemma filtered_within k : {subset space' k.+1 <= space k.+2}.
Proof.
elim: k => [|k IH]; first by move=> x; rewrite krylov_one filter_first => /vlineP[c ->]; rewrite memvZ ?krylov_first.
apply: krylov_within => [|x /IH inside]; first by rewrite filter_first krylov_first.
by rewrite filter_next memvB ?(memvZ _ (krylov_next (filter_weight_in _))) ?krylov_next.
Qed.
Lemma within_filtered k : {subset space k.+2 <= (space' k.+1 + <[w_o]>)%VS}.
Proof.
have old j x : x \in space' j -> x \in (space' j + <[w_o]>)%VS by apply/subvP/addvSl.
have new j c : c *: w_o \in (space' j + <[w_o]>)%VS by apply/memvZ/addvSr.
have first j : s \in space' j.+1 by rewrite -filter_first krylov_first.
have second j : E^T *m (E *m s) \in (space' j.+1 + <[w_o]>)%VS by rewrite parts memvD ?new // old ?memvZ.
have third j : E^T *m t_o \in (space' j.+2 + <[w_o]>)%VS.
  have overlap : dot p_o s != 0.
    rewrite loadingE dotZl dot_mulT mulf_neq0 ?invr_eq0 ?square_eq0 ?(dot_neq0 filter_overlap) //.
    by rewrite dotC filter_overlap.
  rewrite -(scalerK overlap (E^T *m t_o)) -[_ *: (E^T *m t_o)](subKr (E^T *m (E *m s))) -filter_next.
  by rewrite memvZ // memvB ?second // old ?krylov_next.
elim: k => [|k IH]; apply: krylov_within => [|x]; try exact/old/first.
  by rewrite krylov_one => /vlineP[c ->]; rewrite -!scalemxAr memvZ.
case/IH/memv_addP=> x' inside [_ /vlineP[c ->] ->]; rewrite !mulmxDr -!scalemxAr memvD ?(memvZ _ (third _)) //.
rewrite -[E^T *m (E *m x')](subrK (dot p_o x' *: (E^T *m t_o))) -filter_next memvD ?(memvZ _ (third _)) //.
exact/old/krylov_next.
Qed.
Lemma filter_dimension k : (\dim (space k.+2) <= (\dim (space' k.+1)).+1)%N.
Proof.
have /subvP/dimvS/leq_trans-> // := @within_filtered k.
by rewrite (leq_trans (dimv_add_leqif _ _)) // dim_vline w_o0 addn1.
Qed.

(* The residual stays the same, and is orthogonal to t_o because both f and the filtered E are. *)
Lemma filter_solves k b : solves E' f k.+1 b -> solves E f k.+2 (b - dot p_o b *: w_o).
Proof.
case=> inside normal; split=> [|x]; first by rewrite memvB ?(filtered_within inside) // memvZ ?filter_weight_in.
case/within_filtered/memv_addP=> x' /normal normal_x [_ /vlineP[c ->] ->].
have normal_t : dot t_o (f - E' *m b) = 0 by rewrite dotBr filter_normal dot_mul dotC across subrr.
rewrite mulmxBr mulmxDr -!scalemxAr -deflateE dotDl dotZl normal_t mulr0 addr0.
by move: normal_x; rewrite {1}deflateE dotBl dotZl normal_t mulr0 subr0.
Qed.
End Filter.

(** The equations of OPLS. *)

Section Equations.
Variable E : 'M[K]_(n, p).
Local Notation s := (E^T *m f).
Local Notation w := (normalised s).
Local Notation t := (E *m w).
Local Notation across := (loading E t - dot w (loading E t) *: w).
Hypothesis s0 : s != 0.

Lemma opls_score_neq0 : t != 0.
Proof. by rewrite -scalemxAr scaler_eq0 negb_or invr_eq0 length_eq0 s0 row_space_neq0. Qed.
Lemma opls_predictive : solves E f 1 ((dot f t / dot t t) *: w).
Proof.
split=> [|x]; first by rewrite !memvZ ?krylov_first.
rewrite krylov_one => /vlineP[c ->]; rewrite -{1}(normalisedK s) scalerA -!(scalemxAr _ E w) dotZl dotBr dotZr.
by rewrite divfK ?square_eq0 ?opls_score_neq0 // (dotC f) subrr mulr0.
Qed.
Lemma opls_across : dot s (normalised across) = 0.
Proof.
have := normalised_square s0; move: w (loading E t) (normalisedK s) => v a <- unit.
by rewrite dotZr dotZl dotBr dotZr unit mulr1 subrr !mulr0.
Qed.
Lemma opls_parts : exists alpha beta, E^T *m (E *m s) = alpha *: s + beta *: normalised across.
Proof.
exists (dot t t * dot w (loading E t)), (length s * dot t t * length across).
rewrite -{1}(normalisedK s) -2!scalemxAr [E^T *m t]times_score -[_ *: normalised across]scalerA normalisedK.
rewrite -[Z in _ = _ *: Z + _](normalisedK s); move: w (loading E t) (dot t t) (length s) => v a tt l.
by rewrite scalerBr !scalerA addrC [_ * l]mulrC mulrA subrK.
Qed.
End Equations.

(* While the Krylov space has its full dimension, no divisor is zero. *)
Lemma opls_solves a E : (a < \dim (krylov_space E f a.+1))%N -> exists2 b, opls a E f = Some b & solves E f a.+1 b.
Proof.
have first_neq0 k E' : (k < \dim (krylov_space E' f k.+1))%N -> E'^T *m f != 0.
  by apply: contraTneq => s0; rewrite -leqNgt (leq_trans (@krylov_line E' 0 k _)) // s0 ?eqxx // !mulmx0 scaler0.
elim: a E => [|a IH] E /[dup]/first_neq0 s0 full /=; rewrite normalised_eq0 (negPf s0) (negPf (opls_score_neq0 s0)) /=.
  by eexists=> //; apply: opls_predictive.
have [alpha [beta]] := opls_parts E; have := opls_across s0; rewrite -!loadingE.
move: (normalised (_ - _)) => w_o across parts; have /norP[beta0 w_o0] : ~~ ((beta == 0) || (w_o == 0)).
  rewrite -scaler_eq0; apply: contraTneq full => zero; rewrite zero addr0 in parts.
  by rewrite -leqNgt (leq_trans (krylov_line _ parts)) ?s0.
rewrite (negPf w_o0) (negPf (dot_neq0 (filter_overlap across parts beta0 w_o0))) /=.
have [b -> solved] := IH _ (leq_trans full (filter_dimension across parts beta0 w_o0 a)).
by eexists=> //; apply: (filter_solves across parts).
Qed.
End Opls.
