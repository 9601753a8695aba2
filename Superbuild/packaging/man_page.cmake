# Writes `page` from the help of `program`, so that the two cannot disagree.
function(help_as_roff out)
  execute_process(COMMAND ${program} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "…" "..." text "${text}") # an ASCII terminal has no ellipsis
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

file(WRITE ${page} ".TH TOMOGAUGE 1 \"\" \"Tomogauge ${version}\"
.SH NAME
tomogauge \\- measure how true a 3D model is to what was scanned
.SH SYNOPSIS
.B tomogauge
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
Lengths are millimetres and positions are LPS.
Results go to standard output; progress and messages go to standard error.
Outputs appear whole or not at all.
.SH COMMANDS
")

help_as_roff(overview)
string(REGEX MATCHALL "\n  [a-z]+( [a-z]+)?  " commands "${overview}")
foreach(command IN LISTS commands)
  string(STRIP "${command}" command)
  separate_arguments(words UNIX_COMMAND "${command}")
  help_as_roff(text ${words})
  string(REGEX REPLACE "^Usage:\n  ([^\n]*)\n\n" ".B \\1\n.PP\n" text "${text}")
  string(REGEX REPLACE "\nHelp Options:\n[^\n]*\n\nApplication Options:\n" "" text "${text}")
  string(REGEX REPLACE "\n\nExample:\n  ([^\n]*)\n*" "\n.PP\nExample:\n.B \\1\n" text "${text}")
  string(REGEX REPLACE "\n  ([^ ]+) +" "\n.TP\n.B \\1\n" text "${text}")
  file(APPEND ${page} ".SS ${command}\n${text}")
endforeach()

file(APPEND ${page} ".SH EXIT STATUS
0 done or pass, 1 error, 2 usage, 3 verdict fail, 4 inconclusive.
.SH SEE ALSO
The manual, in
.IR share/doc/tomogauge .
")
