open Peano

let rec fibonacci = function
  | Z -> Z
  | S Z -> S Z
  | S (S q as p) -> plus (fibonacci p) (fibonacci q)

let rec sum_up n sum = if n = 0 then sum else sum_up (n - 1) (sum + to_int (fibonacci (of_int (n mod 25))))
let run n = sum_up n 0
