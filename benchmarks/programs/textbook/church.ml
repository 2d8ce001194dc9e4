open Scramble

type term = Var of int | Lam of term | App of term * term

let rec shift t by bound =
  match t with
  | Var i -> if i < bound then t else Var (i + by)
  | Lam body -> Lam (shift body by (bound + 1))
  | App (f, a) -> App (shift f by bound, shift a by bound)

let rec substitute t depth value =
  match t with
  | Var i when i < depth -> t
  | Var i when i > depth -> Var (i - 1)
  | Var _ -> if depth = 0 then value else shift value depth 0
  | Lam body -> Lam (substitute body (depth + 1) value)
  | App (f, a) -> App (substitute f depth value, substitute a depth value)

let rec weak_head t =
  match t with
  | App (f, a) -> (match weak_head f with Lam body -> weak_head (substitute body 0 a) | g -> App (g, a))
  | _ -> t

let rec normal t =
  match weak_head t with
  | Lam body -> Lam (normal body)
  | App (f, a) -> App (normal f, normal a)
  | variable -> variable

let rec applications n = if n = 0 then Var 0 else App (Var 1, applications (n - 1))
let numeral n = Lam (Lam (applications n))
let times = Lam (Lam (Lam (App (Var 2, App (Var 1, Var 0)))))

let pred =
  let step = Lam (Lam (App (Var 0, App (Var 1, Var 3)))) in
  Lam (Lam (Lam (App (App (App (Var 2, step), Lam (Var 1)), Lam (Var 0)))))

let minus = Lam (Lam (App (App (Var 0, pred), Var 1)))

let rec digest sum = function
  | Var i -> mix sum (i + 2)
  | Lam body -> digest (mix sum 0) body
  | App (f, a) -> digest (digest (mix sum 1) f) a

let run n =
  let a = numeral n in
  digest 0 (normal (App (App (minus, App (App (times, a), a)), a)))
