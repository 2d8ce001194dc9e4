open Scramble

let rec safe column distance = function
  | [] -> true
  | c :: rest ->
    column <> c && column <> c + distance && column <> c - distance && safe column (distance + 1) rest

let rec place column b found =
  if column = 0 then found
  else if safe column 1 b then place (column - 1) b ((column :: b) :: found)
  else place (column - 1) b found

let rec extend n bs found = match bs with [] -> found | b :: rest -> extend n rest (place n b found)
let rec solutions n rows = if rows = 0 then [ [] ] else extend n (solutions n (rows - 1)) []
let rec digest sum = function [] -> sum | c :: rest -> digest (mix sum c) rest
let rec digest_all sum = function [] -> sum | b :: rest -> digest_all (digest sum b) rest
let run n = digest_all 0 (solutions n n)
