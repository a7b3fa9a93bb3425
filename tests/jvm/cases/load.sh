# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # helpers.sh sets the variables; $ is in class names
# Load's modes and javac: shares, depths and whole stacks, under G1.

on_load='^\[load tid='

# check_split FILE AMONG
# The driver's clock is no part of the split, and takes 3% of an emulated aarch64.
check_split() {
	local work=("$2" '!System\.nanoTime')
	check_share "$1: sixty has 60%" 56 64 "$1" ';Load\.sixty[; ]' "${work[@]}"
	check_share "$1: thirty has 30%" 26 34 "$1" ';Load\.thirty[; ]' "${work[@]}"
	check_share "$1: ten has 10%" 6 14 "$1" ';Load\.ten[; ]' "${work[@]}"
}

case_split() {
	start_load split "$short_loops"
	let_run "$pid" 2
	collect profile 9000 'Load\.(sixty|thirty|ten)' -t "$pid"
	check_split profile "$on_load"
	check_share "stacks begin at Thread.run" 99 100 profile \
		'^[^;]*;java/lang/Thread\.run;.*;Load\.drive' "$on_load"
	check "the summary counts the samples written" \
		holds "$(summary_count profile.log samples) == $(count profile)"

	kjstack -d 2 -i 2ms Load >table 2>table.log
	check "a main class gives a table of the hottest methods" has table '% .* Load\.(spin|sixty)$'
	check "the summary is the last line" \
		has <(tail -n 1 table.log) '[0-9]+ samples, [0-9.]+% whole, 0 dropped'
	kjstack -d 2 -i 2ms -f profile.html "$pid" 2>html.log
	check "a flame graph has the frames" has profile.html '"Load\.sixty"'
}

# depths FILE FRAME: makes each stack its first frame and "depth=N", the times it has FRAME.
depths() {
	awk -F ';' -v frame="$2" '{
		depth = 0
		for (i = 1; i <= NF; i++) depth += $i == frame
		sub(/.* /, "", $NF)
		print $1 ";" ($2 ~ /^\[/ ? $2 ";" : "") "depth=" depth " " $NF
	}' "$1"
}

case_deep() {
	start_load deep "${exact_inlining[@]}"
	let_run "$pid" 2
	collect profile 4000 ';Load\.spin[; ]' -t "$pid"
	depths <(stacks profile ';Load\.spin[; ]') Load.recurse >counted
	check_share "spin is under 1,501 frames of recurse" 99 100 counted 'depth=1501 '
	check_whole profile
}

case_dispatch() {
	start_load dispatch
	collect profile 8000 "$on_load" -t "$pid"
	check_whole profile
	check_some "the vtable stub is under its caller" profile 'Load\.dispatch;vtable stub'
	check_some "the itable stub is under its caller" profile 'Load\.dispatch;itable stub'
	check_none "no method of an Op calls another" profile 'Load\$(Add|Mul|Xor|Neg)\.[av].*;Load\$'
}

case_native() {
	start_load native
	collect profile 6000 "$on_load" -t -l "$pid"
	check_whole profile
	check_some "zlib is under its Java callers" profile \
		'Load\.deflateAndReadClock;.*Deflater\.deflateBytes[A-Za-z]*;.*;libz\.so[.0-9]*`deflate'
	check_some "the vDSO is under its Java callers" profile \
		'Load\.deflateAndReadClock;.*javaTimeMillis.*vdso'
}

case_intrinsics() {
	start_load intrinsics
	collect profile 16000 'Intrinsics\.run' -t --bci -g "$pid"
	check_whole profile
	check_some "a copy stub is under its callers" profile 'Load\.drive.*Intrinsics\.run.*_arraycopy'
	check_edges profile
	sed 's/;Load\.drive([^;]*;/;/' profile >doctored
	check "the edge check catches a frame dropped on purpose" finds_false_edge doctored
}

finds_false_edge() {
	! edge_check "$1" >edges && has edges 'false in [0-9]+ samples: Load\.lambda\$main'
}

case_throw() {
	start_load throw
	collect profile 8000 "$on_load" -t --bci -g "$pid"
	check_whole profile
	check_edges profile
}

# check_heuristics MODE PERCENT
check_heuristics() {
	start_load "$1"
	let_run "$pid" 5
	collect "$1" 8000 "$on_load" -t --no-stub-rules --bci -g "$pid"
	kill -9 "$pid"
	check_share "at most $2% of $1 breaks" 0 "$2" "$1" "$broken"
}

case_no_stub_rules() {
	[[ $arch == aarch64 ]] || { skip "the heuristics are for aarch64" && return; }
	check_heuristics dispatch 0.1
	check_heuristics intrinsics 2
	check_edges dispatch intrinsics
}

has_written_a_class() {
	[[ $(find /tmp/javac/classes -name '*.class') ]]
}

case_javac() {
	rm -rf /tmp/javac/classes
	program javac 0 -XX:+UseG1GC
	# A guest is slow to search a large profile. The matrix checks its edges, on the host.
	start_recorder -i 10ms -o collapsed -f profile -- "${command[@]}"
	await_from "$recorder" grep -q . "/proc/$recorder/task/$recorder/children"
	pid=$(xargs <"/proc/$recorder/task/$recorder/children")
	defer "kill -9 $pid"
	patience=900 await succeeds_or_is_gone "$pid" has_written_a_class
	! kill -0 "$recorder" 2>/dev/null || kill -INT "$recorder"
	wait "$recorder"
	kill -9 "$pid" 2>/dev/null || true

	check_some "the compiler is at work" profile '^com/sun/tools/javac/Main\.main.*JavaCompiler'
	check_whole profile
	check_share "under 1% of samples come before their description" 0 1 profile 'broken:starting'
	check "at most 0.1% of stacks have an unnamed Java frame" holds \
		"1000 * $(summary_count "$recorder_log" 'with an unnamed') <= $(count profile)"
}
