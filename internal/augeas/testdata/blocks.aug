(* Settings in nested blocks, for tests. (* Comments nest. *) It needs no other module. *)
module Blocks =
  autoload xfm

  let mark (text:string) = del text text
  let indent = del /[ \t]*/ ""
  let eol = del /[ \t]*\r?\n/ "\n"
  let word = /[a-z][a-z0-9_]*/i - /list/i

  let blank = [ eol ]
  let comment = [ label "#comment" . del /[ \t]*#[ \t]*/ "# " . store /[^ \t\r\n](.*[^ \t\r\n])?/ . eol ]
  let quoted (body:lens) = let quote = del /["']?/ "" in square quote body quote
  let setting = [ indent . key word . del /[ \t]*=[ \t]*/ " = " . quoted (store /[^"' \t\r\n]+/) . eol ]
  let list = [ indent . key "list" . counter "item" . [ seq "item" . del /[ \t]+/ " " . store /[0-9]+/ ]+ . eol ]
  let line = blank | comment | setting | list

  let rec block =
    let body = mark ">" . eol . (line | block)* . indent . del "<\/" "</" in
    [ indent . mark "<" . square (key word) body (del word "x") . mark ">" . eol . value "a block" ]

  let lns = (line | block)*
  let xfm = transform lns (incl "/etc/app/*" . excl "*.bak")

  test lns get "a='1'\n\n<b>\n # c\n list 1  2\n</B>\n" =
    { "a" = "1" } { } { "b" = "a block" { "#comment" = "c" } { "list" { "1" = "1" } { "2" = "2" } } }

  (* The ends of a square must agree. *)
  test lns get "<a>\n</b>\n" = *
  test lns get "a = 'b\"\n" = *
  test lns get "List = 1\n" = *

  (* A changed node keeps its formatting, and a new one gets the defaults. *)
  test lns put "a='1' \r\n" after set "a" "2"; set "b" "3" = "a='2' \r\nb = 3\n"
  test lns put "" after set "a" "a block"; set "a/list/1" "7" = "<a>\nlist 7\n</a>\n"
  test lns put "list 1  2   3\n" after rm "list/2" = "list 1   3\n"

  (* Formatting goes by label: the first of a name takes the place of the first. *)
  test lns put "a=1\n  a = 2\n" after rm "a[1]" = "a=2\n"
  test lns put "a=1\n" after insb "b" "a"; set "b" "2" = "b = 2\na=1\n"

  test lns put "a=1\n" after clear "a" = *
  test lns put "a=1\n" after set "a" "two words" = *

  (* A lens may start with itself, or contain itself outside any node. *)
  let rec sum = [ label "+" . sum . mark "+" . [ key /[0-9]/ ] ] | [ key /[0-9]/ ]
  test sum get "1+2+3" = { "+" { "+" { "1" } { "2" } } { "3" } }
  let rec chain = [ key /[a-z]/ ] . (mark "," . chain)?
  test chain put "a,b" after clear "c" = "a,b,c"

  (* A recursive lens may label the node around it. *)
  let rec nested = key /[a-z]/ . [ mark "(" . nested . mark ")" ]?
  test [ nested ] put "a(b)" after clear "a/b/c" = "a(b(c))"
