type formula = Yes | No | Var of int | If of formula * formula * formula
type facts = Nil | Fact of int * bool * facts

let rec branch test yes no =
  match test with
  | Yes -> yes
  | No -> no
  | Var _ -> If (test, yes, no)
  | If (a, b, c) -> branch a (branch b yes no) (branch c yes no)

let rec normal = function
  | If (test, yes, no) -> branch (normal test) (normal yes) (normal no)
  | f -> f

let rec known x value = function
  | Nil -> false
  | Fact (y, v, rest) -> if x = y then v = value else known x value rest

let rec valid f given =
  match f with
  | Yes -> true
  | Var x -> known x true given
  | If (Var x, yes, no) ->
    if known x true given then valid yes given
    else if known x false given then valid no given
    else valid yes (Fact (x, true, given)) && valid no (Fact (x, false, given))
  | _ -> false

let rec size = function If (_, yes, no) -> 1 + size yes + size no | _ -> 1
let implies a b = If (a, b, Yes)
let rec chain n = if n = 0 then Yes else If (chain (n - 1), implies (Var (n - 1)) (Var n), No)
let judge f = let g = normal f in 2 * size g + Bool.to_int (valid g Nil)

let run n =
  let premise = chain n in
  judge (implies premise (implies (Var 0) (Var n))) + 2 * judge (implies premise (implies (Var n) (Var 0)))
