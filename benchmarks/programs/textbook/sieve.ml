open Peano
open Numbers

let rec lands d left a =
  match left, a with
  | Z, Z -> true
  | Z, _ -> lands d d a
  | _, Z -> false
  | S p, S q -> lands d p q

let rec sift d = function [] -> [] | x :: rest -> if lands d Z x then sift d rest else x :: sift d rest
let rec sieve = function [] -> [] | p :: rest -> p :: sieve (sift p rest)
let run n = digest 0 (sieve (count_from (S (S Z)) n))
