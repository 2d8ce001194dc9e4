open Scramble

type tree = Leaf | Node of tree * int * tree

let rec insert t key =
  match t with
  | Leaf -> Node (Leaf, key, Leaf)
  | Node (l, k, r) when key < k -> Node (insert l key, k, r)
  | Node (l, k, r) when key > k -> Node (l, k, insert r key)
  | _ -> t

let rec member t key =
  match t with
  | Leaf -> false
  | Node (l, k, r) -> if key < k then member l key else if key > k then member r key else true

let rec grow i n t older =
  if i = n then t :: older else grow (i + 1) n (insert t (scramble i mod n)) (t :: older)

let rec query i n h sum =
  match h with
  | [] -> sum
  | t :: older -> query (i + 1) n older (mix sum (Bool.to_int (member t (scramble i mod n))))

let run n = query n n (grow 0 n Leaf []) 0
