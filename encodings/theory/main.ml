(* Runs the extracted checker. Reads tasks, each with one case of a certificate, as the words that coq_checker.py
   writes, and prints "accepted" or "refused" for each. *)
open Extracted

let word () = Scanf.scanf " %s" Fun.id
let rec unary n = if n = 0 then O else S (unary (n - 1))
let rec binary = function O -> 0 | S n -> 1 + binary n

let number text =
  let n = int_of_string text in
  if n < 0 then failwith "a negative number" else unary n

let nat () = number (word ())
let optional () = match word () with "none" -> None | text -> Some (number text)
let list read () = List.init (int_of_string (word ())) (fun _ -> read ())
let choice options () = List.assoc (word ()) options

(* OCaml evaluates the parts of a tuple or a record in no fixed order. *)
let pair first second () =
  let a = first () in
  (a, second ())

let buffers = [ ("i", Input); ("o", Output); ("s", Scratch) ]

let step_types =
  [ ("s", T_s); ("r", T_r); ("rcs", T_rcs); ("rrs", T_rrs); ("rrc", T_rrc); ("rrcs", T_rrcs); ("cpy", T_cpy);
    ("re", T_re); ("nop", T_nop) ]

let optional_pair () = Option.map (fun first -> (first, nat ())) (optional ())

let step () =
  let type0 = choice step_types () in
  let src = pair (choice buffers) nat () in
  let dst = pair (choice buffers) nat () in
  let cnt = nat () in
  let wait = optional_pair () in
  { type0; src; dst; cnt; wait; hasdep = choice [ ("0", false); ("1", true) ] () }

let block () =
  let send = optional () in
  let recv = optional () in
  let chan = nat () in
  { send; recv; chan; steps = list step () }

let by_rank_and_buffer () =
  let table = list (list (pair (choice buffers) nat)) () in
  fun rank buffer -> List.assoc buffer (List.nth table (binary rank))

let task () =
  let gpus = list (list block) () in
  let address = by_rank_and_buffer () in
  let size = by_rank_and_buffer () in
  { gpus; address; size; goal = list (pair (pair nat nat) (list (pair nat nat))) () }

let certificate () =
  let setting = match optional_pair () with None -> Unbounded | Some (slots, n) -> Bounded (slots, n) in
  let order = list nat () in
  let links = list (pair nat optional) () in
  { setting; order; links; chains = list (pair (pair nat nat) nat) () }

let () =
  while word () = "case" do
    let task = task () in
    print_endline (if check task (certificate ()) then "accepted" else "refused")
  done
