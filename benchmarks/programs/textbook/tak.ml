open Peano

let pred = function Z -> Z | S p -> p

let rec tak x y z =
  if at_most x y then z else tak (tak (pred x) y z) (tak (pred y) z x) (tak (pred z) x y)

let run n = to_int (tak (of_int (3 * n)) (of_int (2 * n)) (of_int n))
