# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# A host with no idle CPU, many threads, and a reader that falls behind.

enabled=/sys/module/jstack/parameters/enabled

# begin COMMAND...: returns once it says that it records. Sets $recorder and $recorder_log.
begin() {
	local pid
	spawn "$@"
	recorder=$pid recorder_log=$pid.log
	await_from "$pid" grep -q 'recording has begun' "$pid.log"
}

# niced NICE COMMAND...: replaces the shell.
niced() {
	renice -n "$1" -p "$BASHPID" >/dev/null
	exec "${@:2}"
}

# Prints the nice value and the policy in a /proc/PID/stat.
priority_in() {
	sed 's/.*) //' "$1" | awk '{ print $17, $39 }'
}

# check_turns FILE LEAST MOST: each of the eight threads has so many ticks in critical().
check_turns() {
	local turn counts=()
	for turn in {0..7}; do
		counts+=("$(count "$1" "^\[turn-$turn .*Field\.critical")")
	done
	mapfile -t counts < <(printf '%s\n' "${counts[@]}" | sort -n)
	check "each thread has its share of the lock (${counts[*]})" \
		holds "${counts[0]} >= $2 && ${counts[7]} <= $3"
}

# check_accounted FILE LOG TICKS: every thread's every tick is a sample, or is missed.
check_accounted() {
	local seen missed threads
	seen=$(count "$1") missed=$(summary_count "$2" missed)
	threads=$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 | wc -l)
	check "$threads threads have $seen ticks seen and $missed missed" \
		holds "$seen + $missed == $threads * $3"
}

steady_threads=(-XX:+UseSerialGC -XX:-UseDynamicNumberOfCompilerThreads)

case_crowded_turns() {
	spawn taskset -c 0 java "${steady_threads[@]}" Field crowdedTurns
	await_from "$pid" grep -q '^ready' "$pid.log"
	taskset -c 0 kjstack -e wall -d 5 -t -o collapsed -f profile "$pid" 2>profile.log
	kill -STOP "$pid"
	check_turns profile 7 18
	check_share "the spinners are seen at work" 99 100 profile 'Field\.forever' '^\[hog-'
	check "at most ticks ($(count profile '^\[hog-'))" holds "$(count profile '^\[hog-') >= 1200"
	check_accounted profile profile.log 100
}

# No nice value would help here: a spinner's cgroup has a hundred times the reader's weight.
case_heavy_cgroup() {
	local root=/sys/fs/cgroup
	echo +cpu >$root/cgroup.subtree_control
	mkdir $root/heavy
	defer "rmdir $root/heavy"
	echo 10000 >$root/heavy/cpu.weight
	start_java "${steady_threads[@]}" Field turns
	local jvm=$pid
	begin taskset -c 0 kjstack -e wall -d 5 -t -o collapsed -f profile "$jvm"
	start_busy 0
	echo "$pid" >$root/heavy/cgroup.procs
	wait "$recorder"
	kill "$pid"
	check_turns profile 7 18
}

# At its own priority it would get a seventieth of the CPU.
case_nice_reader() {
	local ran waited
	start_load split
	taskset -a -p -c 0 "$pid" >/dev/null
	# shellcheck disable=SC2016 # for that shell
	begin taskset -c 0 sh -c 'renice -n 19 -p $$ && exec "$@"' - kjstack -o collapsed -f profile "$pid"
	read -r ran waited _ <"/proc/$recorder/schedstat"
	check "a reader at nice 19 runs $((ran / 1000000)) ms and waits $((waited / 1000000)) to attach" \
		holds "$waited < 20 * $ran"
	let_run "$pid" 2
	stop_recorder
	check_some "and records" profile 'Load\.'
}

# The lock goes round several times while the reader stands still.
case_late_reader() {
	start_java "${steady_threads[@]}" Field turns
	begin kjstack -e wall -d 5 -t -o collapsed -f profile "$pid"
	kill -STOP "$recorder"
	sleep 4
	kill -CONT "$recorder"
	wait "$recorder"
	check_turns profile 0 8
	check "the ticks of the threads that ran are missed" \
		holds "$(summary_count "$recorder_log" missed) >= 8 * 75"
	check "a thread that did not run has them all" holds "$(count profile 'Field\.main') == 100"
	check_accounted profile "$recorder_log" 100
}

case_sleepers() {
	local working
	start_java "${steady_threads[@]}" Field sleepers
	kjstack -e wall -d 10 -t --bci -o collapsed -f profile "$pid" 2>profile.log
	kill -STOP "$pid"
	working=$(count profile '^\[load .*Field\.forever')
	check "the thread that works is seen at most ticks ($working)" \
		holds "$working >= 150 && $working <= 200"
	check_some "sleepers are seen" profile '^\[sleeper-.*Field\.nap'
	check_none "and each that is, at every tick" profile '^\[sleeper-' '! 200$'
	check_accounted profile profile.log 200
}

case_wall_switched_off() {
	local seen
	start_java "${steady_threads[@]}" Field turns
	defer "echo Y >$enabled"
	begin kjstack -e wall -d 4 -t -o collapsed -f profile "$pid"
	sleep 0.5
	echo N >$enabled
	sleep 2
	echo Y >$enabled
	wait "$recorder"
	seen=$(count profile 'Field\.main')
	check "nothing is sampled while it is off ($seen of 80)" holds "$seen > 0 && $seen <= 42"
	check "nor is that missed" holds "$(summary_count "$recorder_log" missed) < 8 * 38"
}

case_rotate_signal() {
	start_busy
	begin kjstack --loop 1h -i 1ms -o collapsed -f 'loop-%t' "$pid"
	let_run "$pid" 1
	kill -USR1 "$recorder"
	await_from "$recorder" compgen -G 'loop-*'
	let_run "$pid" 1
	stop_recorder
	check "SIGUSR1 rotates a --loop, which goes on" holds "$(grep -l '^dd\|read' loop-* | wc -l) == 2"

	begin kjstack -i 1ms -o collapsed -f profile "$pid"
	kill -USR1 "$recorder"
	await_from "$recorder" grep -q 'SIGUSR1.*goes on' "$recorder_log"
	let_run "$pid" 1
	stop_recorder
	check_some "any other recording goes on, and is written" profile .
}

case_priority() {
	# shellcheck disable=SC2016 # for the command's shell
	(niced 7 kjstack -e wall -o collapsed -f profile -- sh -c \
		'cat /proc/$$/stat >command; until grep -q begun profile.log; do sleep 0.1; done
		for i in $(seq 20); do sleep 0.1; cat /proc/$PPID/stat; done >reader' 2>profile.log)
	check "the wall clock's reader is real-time" has <(priority_in reader) '^-20 1$'
	check "its command has the priority that it was started with" has <(priority_in command) '^7 0$'

	start_busy
	printf '#!/bin/sh\ncat /proc/$$/stat >>hooks\n' >hook
	chmod +x hook
	(niced 7 kjstack -e wall --loop 1s -d 1.5 --on-rotate ./hook -f 'loop-%t.pb.gz' "$pid" 2>loop.log)
	check "and so has each hook" diff <(priority_in hooks) <(printf '7 0\n7 0\n')
}
