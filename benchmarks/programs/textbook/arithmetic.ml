open Peano

let rec times a b = match a with Z -> Z | S p -> plus b (times p b)
let rec factorial a = match a with Z -> S Z | S p -> times a (factorial p)
let rec power a b = match b with Z -> S Z | S p -> times a (power a p)

let rec sum_up n sum =
  if n = 0 then sum
  else
    let a = of_int (n mod 9) in
    sum_up (n - 1) (sum + to_int (factorial a) + to_int (power (of_int 3) a))

let run n = sum_up n 0
