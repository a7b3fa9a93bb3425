# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the rest
# Virtual threads, most of whose frames are frozen in the heap.

mounted='Continuation\.enterSpecial[^;]*;'
first_frame="^[^;]*ForkJoinWorkerThread\.run.*;[^;]*${mounted}[^;]*Continuation\.enter\("

has_virtual_threads() {
	((jdk >= 21)) || { skip "virtual threads came with JDK 21" && false; }
}

case_virtual_threads() {
	has_virtual_threads || return 0
	start_java Scenes virtual
	collect profile 3000 'Scenes\.resumed' -t "$pid"
	check_whole profile
	check_share "the carrier, the frozen frames, then the mounted ones" 99.9 100 profile \
		"^\[ForkJoinPool-1-worker-[^;]*;[^;]*ForkJoinWorkerThread\.run;.*${mounted}[^;]*Continuation\.enter;[^[]*;Scenes\.lambda[^;]*;(Scenes\.dive;){300}Scenes\.resumed" \
		'Scenes\.resumed'
}

case_yielding() {
	has_virtual_threads || return 0
	start_java Scenes yielding
	let_run "$pid" 5
	collect profile 6000 'Continuation\.run' -t --bci -g "$pid"
	check_whole profile
	check_edges profile
}

case_resumed() {
	local collector handlers='Field\.endpoint[^;]*(;Field\.handler[^;]*){31}'
	has_virtual_threads || return 0
	for collector in Serial Parallel G1; do
		start_java "-XX:+Use${collector}GC" Field resumed
		let_run "$pid" 3
		collect $collector 2000 "$mounted" --bci -g "$pid"
		kill "$pid"
		check_whole $collector
		check_share "$collector: samples reach the endpoint" 99 100 $collector \
			"$first_frame.*;Field\.endpoint" "$mounted"
		check_share "$collector: the work is under its 31 handlers" 99 100 $collector \
			"$handlers;Field\.leafWork" 'Field\.leafWork'
		# A thaw has one on its way to the stack.
		check_none "$collector: any other number of them has a gap" $collector \
			'Field\.handler' "!$handlers(;[^F]|;Field\.[^h]| )" '!\[gap:frozen\]' "!$broken"
	done
	check_edges Serial Parallel G1
}

# serve COLLECTOR LEAST: that share of the work must be under its endpoint, and none under the other.
serve() {
	local work='Scenes\.(price|rank)'
	has_virtual_threads || return 0
	java "-XX:+Use$1GC" -version 2>/dev/null || { skip "this JVM has no $1" && return; }
	start_java "-XX:+Use$1GC" -Xmx64m -Xlog:gc:file=gc.txt Scenes server
	let_run "$pid" 10
	collect profile 3000 "$work" --bci -g "$pid"
	kill "$pid"
	check "there were collections ($(grep -c 'GC(' gc.txt))" has gc.txt 'GC\(3\)'
	check_whole profile "$mounted"
	check_share "a request's work is under its endpoint" "$2" 100 profile \
		"$first_frame.*;Scenes\.(orders.*;Scenes\.price|users.*;Scenes\.rank)" "$work"
	check_none "and never under another's" profile 'Scenes\.(orders.*;Scenes\.rank|users.*;Scenes\.price)'
	check_share "so is the JDK's, switches included, under the first frame" "$2" 100 profile \
		"$first_frame" "$mounted"
	check_edges profile
}

case_server_serial() {
	serve Serial 99
}

case_server_parallel() {
	serve Parallel 99
}

case_server_g1() {
	serve G1 99
}

# A reference that ZGC has yet to mend leaves a gap, so no share is promised.
case_server_zgc() {
	serve Z 1
}

case_server_shenandoah() {
	serve Shenandoah 99
}
