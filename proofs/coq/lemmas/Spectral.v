(* Symmetric matrices: the spectral theorem, and what it says of dominant eigenvectors. Nothing here is about PLS. *)
From PLS Require Import Prelude Statements Vectors.
From mathcomp Require Import ring complex.

Section Forms.
Variables (K : rcfType) (m : nat).
Implicit Types (G : 'M[K]_m) (u v w z : 'cV[K]_m).

Lemma symmetric_dot G u v : G^T = G -> dot u (G *m v) = dot v (G *m u).
Proof. by move=> sym; rewrite dotC dot_mul sym. Qed.
Lemma gram_dot k (S : 'M[K]_(m, k)) z : dot z (S *m S^T *m z) = dot (S^T *m z) (S^T *m z).
Proof. by rewrite dot_mulT mulmxA. Qed.
Lemma gram_semidefinite k (S : 'M[K]_(m, k)) : positive_semidefinite (S *m S^T).
Proof. by split=> [|z]; rewrite ?trmx_mul ?trmxK // gram_dot square_ge0. Qed.
Lemma eigenvalue_ge0 G l v : positive_semidefinite G -> eigenpair G l v -> 0 <= l.
Proof. by case=> _ /(_ v) + [v0 Gv]; rewrite Gv dotZr pmulr_lge0 ?square_gt0. Qed.

(* Cauchy and Schwarz: the form is not negative at xu − yv, so its discriminant is not positive. *)
Lemma semidefinite_cauchy_schwarz G u v : positive_semidefinite G ->
  dot u (G *m v) ^+ 2 <= dot u (G *m u) * dot v (G *m v).
Proof.
case=> sym positive; set b := dot u _; set a := dot u _; set c := dot v _.
have form x y : 0 <= x ^+ 2 * a - 2%:R * x * y * b + y ^+ 2 * c.
  have := positive (x *: u - y *: v); rewrite mulmxBr -!scalemxAr !dot_linear (symmetric_dot v u sym) -/a -/b -/c.
  by congr (_ <= _); ring.
have := positive v; rewrite -/c le0r => /orP[/eqP c0|c0].
  rewrite c0 mulr0; have [->|b0] := eqVneq b 0; first by rewrite expr0n.
  have := form 1 ((a + 1) / (2%:R * b)); rewrite c0 (_ : _ + _ = -1) ?ler0N1 //; field.
  by rewrite ?b0 ?pnatr_eq0.
by rewrite -subr_ge0 -(pmulr_rge0 _ c0); have := form c b; congr (_ <= _); ring.
Qed.
Lemma cauchy_schwarz u v : dot u v ^+ 2 <= dot u u * dot v v.
Proof. by have := semidefinite_cauchy_schwarz u v (gram_semidefinite 1%:M); rewrite trmx1 !mul1mx. Qed.
Lemma semidefinite_null G z : positive_semidefinite G -> dot z (G *m z) = 0 -> G *m z = 0.
Proof.
move=> /(semidefinite_cauchy_schwarz (G *m z) z) + zero; rewrite zero mulr0 => small.
by apply/square0/eqP; rewrite -sqrf_eq0 eq_le small sqr_ge0.
Qed.

Lemma cancel_square (x c : K) : 0 <= c -> x ^+ 2 <= c * x -> x <= c.
Proof. by move=> c0; have [x0|/le_trans-> //] := ltrP 0 x; rewrite expr2 ler_pmul2r. Qed.

(* If the form of G is at most b at Gz, then that of G² is at most b times that of G at z. *)
Lemma semidefinite_square G b z (y := G *m z) : positive_semidefinite G -> 0 <= b ->
  dot y (G *m y) <= b * dot y y -> dot y y <= b * dot z y.
Proof.
move=> psd b0 bound; apply: cancel_square; first by rewrite mulr_ge0 ?psd.2.
by rewrite (le_trans (semidefinite_cauchy_schwarz _ _ psd)) // mulrAC ler_wpmul2r ?psd.2.
Qed.

(** The spectral theorem. *)

(* For a complex eigenvector v, the number vGv* is both a·vv* and its conjugate. So a is real. *)
Lemma symmetric_real_eigenvalue G (a : K[i]) : G^T = G -> eigenvalue (map_mx (real_complex K) G) a -> conjC a = a.
Proof.
set A := map_mx _ G => sym /eigenvalueP[v vA v0]; pose v' := (map_mx conjC v)^T.
have Av : A *m v' = conjC a *: v'.
  have real : map_mx conjC A = A^T by rewrite map_trmx sym; apply/matrixP => i j; rewrite !mxE; apply: conjc_real.
  by rewrite -[A]trmxK -real -trmx_mul -map_mxM vA map_mxZ linearZ.
have nonzero : (v *m v') 0 0 != 0.
  apply: contra v0; rewrite mxE => /eqP/psumr_eq0P each0; apply/eqP/rowP => i; rewrite mxE; apply/eqP.
  by rewrite -mul_conjC_eq0 -[Z in _ == Z](each0 _ i) ?mxE // => j _; rewrite !mxE mul_conjC_ge0.
have /matrixP/(_ 0 0) := mulmxA v A v'; rewrite Av vA -scalemxAl -scalemxAr [LHS]mxE [RHS]mxE.
exact: mulIf.
Qed.
Lemma symmetric_splits G : G^T = G -> {s : seq K | char_poly G = \prod_(a <- s) ('X - a%:P)}.
Proof.
move=> sym; pose f := [rmorphism of real_complex K].
have [s] := closed_field_poly_normal (char_poly (map_mx f G)); rewrite (eqP (char_poly_monic _)) scale1r => roots.
exists (map (@complex.Re K) s); apply: (@map_poly_inj _ _ f).
rewrite map_char_poly roots big_map rmorph_prod; apply: eq_big_seq => a root_a.
rewrite rmorphB /= map_polyX map_polyC /= RRe_real // CrealE (symmetric_real_eigenvalue sym) //.
by rewrite eigenvalue_root_char roots root_prod_XsubC.
Qed.

(* The product of G − a over the numbers a of the list. *)
Definition shifts G (s : seq K) := foldr (fun a A => (G - a%:M) *m A) 1%:M s.

Lemma shifts_cons G a s z : shifts G (a :: s) *m z = G *m (shifts G s *m z) - a *: (shifts G s *m z).
Proof. by rewrite -mulmxA mulmxBl mul_scalar_mx. Qed.
Lemma shifts_eigen G s l v : G^T = G -> G *m v = l *: v ->
  exists c, shifts G s *m v = c *: v /\ forall z, dot v (shifts G s *m z) = c * dot v z.
Proof.
move=> sym Gv; elim: s => [|a s [c [right left]]]; first by exists 1; split=> [|z]; rewrite mul1mx ?scale1r ?mul1r.
exists ((l - a) * c); split=> [|z]; rewrite shifts_cons.
  by rewrite right -scalemxAr Gv !scalerA -scalerBl mulrBl (mulrC c).
by rewrite !dot_linear (symmetric_dot _ _ sym) Gv dotZr dotC left; ring.
Qed.
End Forms.

(* Cayley and Hamilton. *)
Lemma shifts_vanish (K : rcfType) m (G : 'M[K]_m) : G^T = G -> exists s, shifts G s = 0.
Proof.
case/symmetric_splits=> s; case: m G => [|m] G roots; exists s; first exact: flatmx0.
rewrite -(Cayley_Hamilton G) {}roots; elim: s => [|a s /= ->]; first by rewrite big_nil rmorph1.
by rewrite big_cons rmorphM rmorphB /= horner_mx_X horner_mx_C.
Qed.

Section Spectral.
Variables (K : rcfType) (m : nat).
Implicit Types (G : 'M[K]_m) (u v w z : 'cV[K]_m).

(* Every z orthogonal to the eigenvector w, or to w = 0, is a sum of orthogonal eigenvectors that are too.
   Drop the first factor of a product of shifts that sends z to zero: what is left sends z to an eigenvector v, and
   sends z less its part along v to zero. *)
Lemma spectral_ind G l w (P : 'cV[K]_m -> Prop) : G^T = G -> G *m w = l *: w -> P 0 ->
  (forall x a v k, P x -> eigenpair G a v -> dot w v = 0 -> dot v x = 0 -> P (x + k *: v)) ->
  forall z, dot w z = 0 -> P z.
Proof.
move=> sym Gw P0 add z; have [s /(congr1 (mulmx^~ z))] := shifts_vanish sym; rewrite mul0mx.
elim: s z => [|a s IH] z; first by rewrite mul1mx => ->.
rewrite shifts_cons; move def_v: (shifts G s *m z) => v /subr0_eq Gv wz.
have [v0|v0] := eqVneq v 0; first by apply: IH; rewrite // def_v.
have wv : dot w v = 0 by have [c [_ left]] := shifts_eigen s sym Gw; rewrite -def_v left wz mulr0.
have [c [right /(_ z)]] := shifts_eigen s sym Gv; rewrite def_v => vv.
pose k := dot v z / dot v v; rewrite -(subrK (k *: v) z); apply: (add _ _ _ _ _ (conj v0 Gv) wv).
  apply: IH; last by rewrite !dot_linear wz wv mulr0 subrr.
  by rewrite mulmxBr -scalemxAr def_v right scalerA mulrAC (mulrC _ c) -vv divff ?square_eq0 // scale1r subrr.
by rewrite !dot_linear divfK ?square_eq0 // subrr.
Qed.

(* So a bound on those eigenvalues is a bound on the form. *)
Lemma spectral_bound G l w b : G^T = G -> G *m w = l *: w ->
  (forall a v, eigenpair G a v -> dot w v = 0 -> a <= b) -> forall z, dot w z = 0 -> dot z (G *m z) <= b * dot z z.
Proof.
move=> sym Gw top; apply: (spectral_ind sym Gw) => [|x a v k IH eigen wv vx]; first by rewrite !dot0l mulr0.
have := ler_add IH (ler_wpmul2r (mulr_ge0 (sqr_ge0 k) (square_ge0 v)) (top _ _ eigen wv)).
rewrite mulmxDr -scalemxAr eigen.2 !dot_linear (symmetric_dot v x sym) eigen.2 dotZr (dotC x v) vx.
by congr (_ <= _); ring.
Qed.

(** Dominant eigenvectors. *)

Definition form_at_most G l := forall z, dot z (G *m z) <= l * dot z z.

Lemma eigenvalue_at_most G l a v : form_at_most G l -> eigenpair G a v -> a <= l.
Proof. by move=> /(_ v) + [v0 Gv]; rewrite Gv dotZr ler_pmul2r ?square_gt0. Qed.
Lemma dominantP G v : G^T = G -> dominant G v <-> exists l, eigenpair G l v /\ form_at_most G l.
Proof.
move=> sym; split=> -[l [eigen top]]; exists l; split=> //; last by move=> a z; apply: eigenvalue_at_most.
by move=> z; apply: (@spectral_bound G 0 0) => // [|a y /top //|]; rewrite ?mulmx0 ?scaler0 ?dot0l.
Qed.

(* Where the form meets its bound l, the semidefinite form of l − G is zero. *)
Lemma maximiser_is_eigenvector G l w : G^T = G -> form_at_most G l -> dot w (G *m w) = l * dot w w -> G *m w = l *: w.
Proof.
move=> sym top meets; have shifted z : (l%:M - G) *m z = l *: z - G *m z by rewrite mulmxBl mul_scalar_mx.
apply/esym/subr0_eq; rewrite -shifted semidefinite_null //; last by rewrite shifted dotBr dotZr meets subrr.
by split=> [|z]; [rewrite linearB /= sym tr_scalar_mx | rewrite shifted dotBr dotZr subr_ge0].
Qed.

Lemma dominant_normalised G v : dominant G v -> dominant G (normalised v) /\ length (normalised v) = 1.
Proof.
case=> l [[v0 Gv] top]; split; last by rewrite /length normalised_square // sqrtr1.
by exists l; do !split=> //; rewrite ?normalised_eq0 // -scalemxAr Gv !scalerA mulrC.
Qed.

(* The largest root of the characteristic polynomial has an eigenvector. The result is data, so a solver can use it. *)
Lemma dominant_exists G : (0 < m)%N -> G^T = G -> {v | dominant G v}.
Proof.
move=> m0 sym; have [s roots] := symmetric_splits sym.
have eigen a : reflect (exists v, (v != 0 :> 'cV_m) && (G *m v == a *: v)) (a \in s).
  rewrite -root_prod_XsubC -roots -eigenvalue_root_char.
  apply: (iffP eigenvalueP) => [[v vG v0]|[v /andP[v0 /eqP Gv]]]; exists v^T; rewrite ?trmx_eq0 ?v0 //.
    by rewrite -{1}sym -trmx_mul vG linearZ /=.
  by rewrite -{1}sym -trmx_mul Gv linearZ.
have s0 : (0 < size s)%N by have := size_char_poly G; rewrite roots size_prod_XsubC => -[->].
have [i _ top] := @arg_maxP _ _ _ (Ordinal s0) xpredT (fun i => s`_i) isT.
have /eigen/sigW[v /andP[v0 /eqP Gv]] := mem_nth 0 (ltn_ord i); exists v, s`_i; split=> // a z [z0 Gz].
have /(nthP 0)[j inside <-] : a \in s by apply/eigen; exists z; rewrite z0 Gz /=.
exact: (top (Ordinal inside)).
Qed.
End Spectral.
