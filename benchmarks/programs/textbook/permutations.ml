open Peano
open Numbers

let rec before_each x = function [] -> [] | xs :: rest -> (x :: xs) :: before_each x rest

let rec insertions x ys =
  match ys with
  | [] -> [ [ x ] ]
  | y :: rest -> (x :: ys) :: before_each y (insertions x rest)

let rec into_each x = function [] -> [] | xs :: rest -> insertions x xs @ into_each x rest
let rec permutations = function [] -> [ [] ] | x :: rest -> into_each x (permutations rest)
let rec digest_all sum = function [] -> sum | xs :: rest -> digest_all (digest sum xs) rest
let run n = digest_all 0 (permutations (count_from Z n))
