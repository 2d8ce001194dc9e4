open Peano
open Scramble

let rec count_from first count = if count = 0 then [] else first :: count_from (S first) (count - 1)
let rec digest sum = function [] -> sum | x :: rest -> digest (mix sum (to_int x)) rest
