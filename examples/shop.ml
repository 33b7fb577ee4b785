(* A made-up shop service with three ways of holding memory:
   a bounded cache, a batch that is flushed now and then, and one slow leak.
   Usage: shop REQUESTS [fixed] *)

let cache = Hashtbl.create 4096
let cache_order = Queue.create ()
let batch = ref []
let served = ref 0
let audit_log = Queue.create ()

let[@inline never] render_page id = String.make (2000 + (id mod 500)) 'p'

let[@inline never] cache_page id =
  Hashtbl.replace cache id (render_page id);
  Queue.push id cache_order;
  if Queue.length cache_order > 8000 then Hashtbl.remove cache (Queue.pop cache_order)

let[@inline never] buffer_order id =
  batch := Array.make 60 id :: !batch;
  if id mod 23_000 = 0 then batch := []

let[@inline never] parse_query id =
  String.split_on_char '&' (Printf.sprintf "item=%d&user=%d&page=%d" id (id mod 977) (id mod 7))

let[@inline never] record_audit ~fixed id =
  Queue.push (Printf.sprintf "request %012d was served in full" id) audit_log;
  if fixed && Queue.length audit_log > 100 then ignore (Queue.pop audit_log)

let[@inline never] handle ~fixed id =
  ignore (Sys.opaque_identity (parse_query id));
  if id mod 4 = 0 then cache_page id;
  buffer_order id;
  if id mod 5 = 0 then record_audit ~fixed id;
  incr served

let () =
  Memtrace.trace_if_requested ();
  let fixed = Array.length Sys.argv > 2 in
  for id = 1 to int_of_string Sys.argv.(1) do
    handle ~fixed id
  done;
  (* So that what is live at the end holds no garbage. *)
  Gc.full_major ()
