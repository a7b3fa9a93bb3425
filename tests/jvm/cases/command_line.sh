# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# The ways to start and stop a recording, and to be refused one.

# Each would record for hours, so a refusal that comes afterwards times out.
case_errors() {
	local record=(kjstack -d 9999 -f out/profile.html)
	spawn sleep 9999
	check_refusal "no such pid" 'no such process: 4000000; .*kjstack list' "${record[@]}" 4000000
	check_refusal "no such main class" "no JVM is running 'Nobody'; .*kjstack list" \
		"${record[@]}" Nobody
	check_refusal "no such command" 'cannot run /no/java: No such file' "${record[@]}" -- /no/java
	check_refusal "no permission" 'no permission.*; run .*as root' \
		su nobody -c "/jstack/bin/${record[*]} $pid"
	check_refusal "an interval without a unit" 'unit, such as 10ms' "${record[@]}" -i 10 "$pid"
	check_refusal "no such directory" 'cannot write out/no/p.html: No such .*; create' \
		kjstack -d 9999 -f out/no/p.html "$pid"
	check_refusal "a read-only directory" 'cannot write .*: Read-only .*; choose' \
		kjstack -d 9999 -f "$JSTACK_SRC/p.html" "$pid"

	cp /jstack/lib/libplain.so libjvm.so
	spawn env LD_PRELOAD="$PWD/libjvm.so" bash -c 'echo ready; kill -STOP $$; exit'
	await_from "$pid" grep -q ready "$pid.log"
	check_refusal "not HotSpot" 'not HotSpot.*; use ' "${record[@]}" "$pid"

	echo precious >kept.html
	check "a refusal" fails_saying 'no such process' kjstack -f kept.html 4000000
	check "leaves an older profile as it was" has kept.html '^precious$'
}

case_not_a_jvm() {
	spawn bash -c 'while :; do ((i++)); done'
	await_from "$pid" grep -qx bash "/proc/$pid/comm"
	let_run "$pid" 1
	collect profile 1000 . "$pid"
	check_share "a program without frame pointers gets a native profile" 99 100 profile \
		'^_start;__libc_start_main;.*main;.*execute_command'
}

# check_written DESCRIPTION FILE
check_written() {
	check_some "$1" "$2" 'Load\.drive;.*Load\.sixty'
	check "and the summary says so" has "$recorder_log" "% whole.*; wrote $2"
}

case_stops() {
	local signal
	start_load split
	for signal in INT TERM; do
		start_recorder -d 9999 -i 2ms -o collapsed -f $signal "$pid"
		let_run "$pid" 2
		stop_recorder $signal
		check_written "SIG$signal writes the profile" $signal
	done
	check "the JVM runs on" kill -0 "$pid"
	start_recorder -d 9999 -i 2ms -o collapsed -f exit "$pid"
	let_run "$pid" 2
	kill "$pid"
	await grep -q whole "$recorder_log"
	wait "$recorder"
	check_written "the JVM's exit writes the profile" exit
}

case_start_script() {
	local status=0
	printf '%s\n' '#!/bin/sh' '(exec java Load split 4 &)' 'exit 3' >start
	chmod +x start
	kjstack -i 2ms -o collapsed -f profile -- ./start >output 2>start.log || status=$?
	check_some "a JVM that a start script left behind is profiled" profile 'Load\.drive;.*Load\.sixty'
	check "to its end, and keeps its standard output" has output '^steps [0-9]+$'
	check "the status is the command's" holds "$status == 3"
}

case_several_pids() {
	local split dispatch
	start_load split
	split=$pid
	start_load dispatch
	dispatch=$pid
	start_busy
	collect profile 100 "pid=$pid\]" "$split" "$dispatch" "$pid"
	check_share "each stack starts with its process" 100 100 profile \
		"^\[[^;]* pid=($split|$dispatch|$pid)\];"
	check_share "one JVM has its own stacks" 100 100 profile "pid=$split\]" 'Load\.sixty'
	check_share "so has the other" 100 100 profile "pid=$dispatch\]" 'Load\.dispatch'
	check_share "and so has dd" 100 100 profile "^\[dd pid=$pid\]" 'read_zero_\[k\]'
	check_refusal "a main class that two JVMs run" "2 JVMs are running 'Load'; give a pid" \
		kjstack -f out/profile.html Load
}

case_raw_stream() {
	start_busy
	timeout "$patience" cat /dev/jstack | kjstack decode 2>decode.log | head -n 1000 >decoded
	check "cat /dev/jstack needs no set-up" has decoded "^stream abi=[0-9]+ arch=$arch "
	check "kjstack decode prints its samples" has decoded "^sample .* pid=$pid .* comm=dd"
	check "and their frames" has decoded '^ +native +0x[0-9a-f]+'
	reader 3 >example
	check "the example reader prints stacks" has example "^$pid/$pid( [0-9a-f]+)+"
}
