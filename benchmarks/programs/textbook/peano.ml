type nat = Z | S of nat

let rec of_int n = if n = 0 then Z else S (of_int (n - 1))
let rec add_to sum = function Z -> sum | S p -> add_to (sum + 1) p
let to_int a = add_to 0 a
let rec plus a b = match a with Z -> b | S p -> S (plus p b)

let rec at_most a b =
  match a, b with
  | Z, _ -> true
  | _, Z -> false
  | S p, S q -> at_most p q
