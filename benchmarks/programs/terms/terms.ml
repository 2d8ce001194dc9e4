(* terms.rew in OCaml: `terms_ocaml SIZE [tuned]`. The rules are smart constructors, so that, as in REW,
   no normal subterm is visited twice. *)

open Scramble

type expr =
  | Num of int
  | Var of int
  | Neg of expr
  | Add of expr * expr
  | Sub of expr * expr
  | Mul of expr * expr
  | Pow of expr * int

let rec power base n = if n = 0 then 1 else base * power base (n - 1)

(* Faster than the polymorphic `=`. *)
let rec equal a b =
  match a, b with
  | Num x, Num y | Var x, Var y -> x = y
  | Neg a, Neg b -> equal a b
  | Add (a, b), Add (c, d) | Sub (a, b), Sub (c, d) | Mul (a, b), Mul (c, d) -> equal a c && equal b d
  | Pow (a, m), Pow (b, n) -> m = n && equal a b
  | _ -> false

let neg = function Num a -> Num (-a) | Neg a -> a | a -> Neg a

let pow a n =
  match a, n with
  | Num a, n -> Num (power a n)
  | a, 1 -> a
  | _, 0 -> Num 1
  | a, n -> Pow (a, n)

let rec mul a b =
  match a, b with
  | Num a, Num b -> Num (a * b)
  | Num 1, a -> a
  | Num 0, _ -> Num 0
  | Num (-1), a -> neg a
  | a, (Num _ as c) -> mul c a
  | Num a, Mul (Num b, c) -> mul (Num (a * b)) c
  | a, b when equal a b -> pow a 2
  | a, b -> Mul (a, b)

let rec add a b =
  match a, b with
  | Num a, Num b -> Num (a + b)
  | a, Num 0 -> a
  | a, Neg b -> sub a b
  | Neg b, a -> sub a b
  | (Num _ as c), a -> add a c
  | Add (a, Num b), Num c -> add a (Num (b + c))
  | Add (a, (Num _ as c)), b -> add (add a b) c
  | a, Add (b, (Num _ as c)) -> add (add a b) c
  | a, b when equal a b -> mul (Num 2) a
  | a, b -> Add (a, b)

and sub a b =
  match a, b with
  | a, Num b -> add a (Num (-b))
  | Num 0, a -> neg a
  | a, Neg b -> add a b
  | Add (a, (Num _ as c)), b -> add (sub a b) c
  | a, b when equal a b -> Num 0
  | a, b -> Sub (a, b)

let rec simplify e =
  match e with
  | Num _ | Var _ -> e
  | Neg a -> neg (simplify a)
  | Add (a, b) -> let a = simplify a in add a (simplify b)
  | Sub (a, b) -> let a = simplify a in sub a (simplify b)
  | Mul (a, b) -> let a = simplify a in mul a (simplify b)
  | Pow (a, n) -> pow (simplify a) n

let rec random_term at size =
  let h = scramble at in
  let kind = h mod 8 and rest = h / 8 in
  if size = 1 then (if kind < 4 then Num (rest mod 5 - 1) else Var (rest mod 4))
  else if size = 2 || kind = 0 then
    let a = random_term (at + 1) (size - 1) in
    if rest mod 2 = 0 then Neg a else Pow (a, 1 + rest / 2 mod 3)
  else
    let left = 1 + rest mod (size - 2) in
    let a = random_term (at + 1) left in
    let b = random_term (at + 1 + left) (size - 1 - left) in
    if kind < 4 then Add (a, b) else if kind < 6 then Sub (a, b) else Mul (a, b)

let rec digest e =
  scramble (match e with
    | Num n -> 8 * n
    | Var x -> 8 * x + 1
    | Neg a -> 8 * digest a + 2
    | Add (a, b) -> 8 * digest a + 24 * digest b + 3
    | Sub (a, b) -> 8 * digest a + 24 * digest b + 4
    | Mul (a, b) -> 8 * digest a + 24 * digest b + 5
    | Pow (a, n) -> 8 * digest a + 24 * n + 6)

let answer name e = Printf.printf "answer %s\t%d\n" name (digest e mod 999999937)

let () =
  let size = int_of_string Sys.argv.(1) in
  (* Tuned: a minor heap that holds the whole result, so that the collector never runs while it is timed. *)
  if Array.length Sys.argv > 2 then Gc.set { (Gc.get ()) with minor_heap_size = 4 * size };
  let term = random_term 0 size in
  answer "before" term;
  Gc.full_major ();
  let start = Sys.time () in
  let normal = simplify term in
  Printf.printf "simplify\t%.9g\n" ((Sys.time () -. start) /. float size);
  answer "after" normal
