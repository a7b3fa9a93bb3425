# SPDX-License-Identifier: GPL-2.0
# Reduces the output of -XX:+PrintMethodData, or of kjstack types, to a line for
# each profiled parameter of the hot methods of Typed: METHOD SLOT SEEN NULL.

/Typed(::|\.)[a-z]*\(/ && !/^ *[0-9]+ [a-z]/ {
	method = $0
	sub(/.*Typed(::|\.)/, "", method)
	sub(/\(.*/, "", method)
	wanted = method != "main"
	next
}

# HotSpot's: "1: stack(1) 'java/lang/String' (null seen)", before any bytecode.
/^ *0 [a-z]/ || /^---/ { wanted = 0 }
wanted && match($0, /stack\([0-9]+\) /) {
	slot = substr($0, RSTART + 6, RLENGTH - 8)
	seen = substr($0, RSTART + RLENGTH)
	null = sub(/ \(null seen\)/, "", seen)
	gsub(/'/, "", seen)
	gsub(/\//, ".", seen)
	sub(/^unknown/, "several", seen)
	sub(/^[{]type array int[}]/, "[I", seen)
	print method, slot, seen, null
}

wanted && $1 == "slot" {
	seen = $4 == "one" ? $6 : $4
	sub(/;$/, "", seen)
	print method, $2, seen, (/null seen/ ? 1 : 0)
}
