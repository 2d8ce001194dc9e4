open Peano
open Numbers
open Scramble

let rec split = function
  | x :: y :: rest -> let left, right = split rest in x :: left, y :: right
  | xs -> xs, []

let rec merge xs ys =
  match xs, ys with
  | [], rest | rest, [] -> rest
  | x :: after_x, y :: after_y -> if at_most x y then x :: merge after_x ys else y :: merge xs after_y

let rec sort xs =
  match xs with
  | [] | [ _ ] -> xs
  | _ -> let left, right = split xs in merge (sort left) (sort right)

let rec random_list n = if n = 0 then [] else of_int (scramble n mod 32) :: random_list (n - 1)
let run n = let xs = random_list n in digest (digest 0 (sort xs)) xs
