(* scramble.rew in OCaml. *)

let stir x = let y = x * 0x2c1b3c6d land 0x7fffffff in y lxor (y lsr 15)
let scramble x = stir (stir (stir (x + 1)))
let mix sum x = (31 * sum + x) land 0x7fffffff
