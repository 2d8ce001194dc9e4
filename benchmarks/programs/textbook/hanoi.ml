open Peano
open Scramble

type peg = A | B | C
type move = Move of nat * peg * peg

let rec solve disk from onto via =
  match disk with
  | Z -> []
  | S above -> solve above from via onto @ (Move (disk, from, onto) :: solve above via onto from)

let number = function A -> 0 | B -> 1 | C -> 2

let rec digest sum = function
  | [] -> sum
  | Move (disk, from, onto) :: rest -> digest (mix sum (9 * to_int disk + 3 * number from + number onto)) rest

let run n = digest 0 (solve (of_int n) A B C)
