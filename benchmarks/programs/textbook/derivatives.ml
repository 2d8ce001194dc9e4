open Scramble

type expr = Num of int | X | Add of expr * expr | Mul of expr * expr | Pow of expr * expr | Ln of expr

let rec add a b =
  match a, b with
  | Num m, Num n -> Num (m + n)
  | Num 0, e | e, Num 0 -> e
  | _, Num _ -> add b a
  | Num m, Add (Num n, e) -> add (Num (m + n)) e
  | Add (e, f), _ -> add e (add f b)
  | _ -> Add (a, b)

let rec mul a b =
  match a, b with
  | Num m, Num n -> Num (m * n)
  | Num 0, _ | _, Num 0 -> Num 0
  | Num 1, e | e, Num 1 -> e
  | _, Num _ -> mul b a
  | Num m, Mul (Num n, e) -> mul (Num (m * n)) e
  | Mul (e, f), _ -> mul e (mul f b)
  | _ -> Mul (a, b)

let pow a b = match b with Num 0 -> Num 1 | Num 1 -> a | _ -> Pow (a, b)

let rec derive e =
  match e with
  | Num _ -> Num 0
  | X -> Num 1
  | Add (a, b) -> add (derive a) (derive b)
  | Mul (a, b) -> add (mul a (derive b)) (mul b (derive a))
  | Pow (a, Num n) -> mul (mul (Num n) (derive a)) (pow a (Num (n - 1)))
  | Pow (a, b) -> mul e (derive (mul b (Ln a)))
  | Ln a -> mul (derive a) (pow a (Num (-1)))

let rec nth n e = if n = 0 then e else nth (n - 1) (derive e)

let rec digest sum = function
  | Num n -> mix sum n
  | X -> mix sum 1
  | Add (a, b) -> digest (digest (mix sum 2) a) b
  | Mul (a, b) -> digest (digest (mix sum 3) a) b
  | Pow (a, b) -> digest (digest (mix sum 4) a) b
  | Ln a -> digest (mix sum 5) a

let run n = digest 0 (nth n (Pow (X, X)))
