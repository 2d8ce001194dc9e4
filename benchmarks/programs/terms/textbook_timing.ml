(* Times a textbook program, `ocaml SIZE [WORDS]`, with so many words in the minor heap. *)

let () =
  let size = int_of_string Sys.argv.(1) in
  if Array.length Sys.argv > 2 then Gc.set { (Gc.get ()) with minor_heap_size = int_of_string Sys.argv.(2) };
  let start = Sys.time () in
  let checksum = Program.run size in
  Printf.printf "run\t%.9g\nanswer run\t%d\n" (Sys.time () -. start) (checksum mod 999999937)
