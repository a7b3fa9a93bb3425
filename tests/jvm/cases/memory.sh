# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # helpers.sh sets the variables; $ is in class names
# Servers whose JVMs have cold pages: with two NUMA nodes, and with swap.

met_absent_page='\[broken:memory\]'

vmstat() {
	awk -v name="$1" '$1 == name { print $2 }' /proc/vmstat
}

has_two_nodes() {
	[[ -d /sys/devices/system/node/node1 ]] || ! skip "needs tests/vm/run --nodes 2"
}

has_made_passes() {
	(($(awk '/numa_scan_seq/ { print $3 }' "/proc/$1/sched") >= $2))
}

# await_numa_scan PID: until NUMA balancing has been over all its memory once more.
await_numa_scan() {
	local passes
	passes=$(awk '/numa_scan_seq/ { print $3 }' "/proc/$1/sched")
	await_from "$1" has_made_passes "$1" $((passes + 1))
}

# A server has been up for days, so let the scan take its whole address space in one step.
hasten_numa_scan() {
	local knob=/sys/kernel/debug/sched/numa_balancing/scan_size_mb
	[[ -e $knob ]] || knob=/proc/sys/kernel/numa_balancing_scan_size_mb
	defer "echo $(<"$knob") >$knob"
	echo 8192 >"$knob"
}

# check_whole_but_for_absent_pages FILE [AMONG...]
check_whole_but_for_absent_pages() {
	check_share "at most 1% of stacks break" 0 1 "$1" "$broken" "$started" "${@:2}"
	check_whole "$1" "!$met_absent_page" "${@:2}"
}

case_two_nodes() {
	has_two_nodes || return 0
	hasten_numa_scan
	start_load deep "${exact_inlining[@]}"
	let_run "$pid" 2
	await_numa_scan "$pid"
	collect profile 8000 ';Load\.spin[; ]|broken' -t "$pid"
	check_whole_but_for_absent_pages profile
	depths <(stacks profile ';Load\.spin[; ]') Load.recurse >counted
	check_share "spin is under 1,501 frames of recurse" 99 100 counted 'depth=1501 '
}

private_pages_on_node1() {
	grep -v ' file=' "/proc/$1/numa_maps" | grep -o ' N1=[0-9]*' | awk -F = '{ n += $2 } END { print n + 0 }'
}

# The JVM runs on node 0 and the reader on node 1, where its touch would draw a page.
case_pages_stay_on_their_node() {
	local before
	has_two_nodes || return 0
	hasten_numa_scan
	spawn taskset -c 0 java -XX:+UseG1GC Load split 9999
	await_from "$pid" has_thread "$pid" load
	let_run "$pid" 2
	await_numa_scan "$pid"
	before=$(private_pages_on_node1 "$pid")
	taskset -c "$(($(nproc) - 1))" kjstack -d 3 -i 1ms -t -o collapsed "$pid" >profile 2>profile.log
	check_whole_but_for_absent_pages profile
	check "no page has moved to the reader's node" \
		holds "$(private_pages_on_node1 "$pid") <= $before"
}

# swap_out PID: all that the kernel will give up of it, files too.
swap_out() {
	echo 4G >"/sys/fs/cgroup$(sed 's/^0:://' "/proc/$1/cgroup")/memory.reclaim" 2>/dev/null || true
}

swapped_kb() {
	awk '/^VmSwap/ { print $2 }' "/proc/$1/status"
}

# start_in_cgroup COMMAND...: sets $pid.
start_in_cgroup() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/swapped
	defer 'rmdir /sys/fs/cgroup/swapped'
	spawn sh -c 'echo 0 >/sys/fs/cgroup/swapped/cgroup.procs && exec "$@"' sh "$@"
}

files_after() {
	find . -name 'part-*' -newer "$1" | sort
}

has_files_after() {
	(($(files_after "$1" | wc -l) >= $2))
}

# Swapped out before a recording, and then in the middle of one.
case_swap() {
	local out
	grep -q '^/' /proc/swaps || ! skip "needs tests/vm/run --swap" || return 0
	start_in_cgroup java -XX:+UseG1GC Load split 9999
	await_from "$pid" has_thread "$pid" load
	let_run "$pid" 2
	swap_out "$pid"
	out=$(swapped_kb "$pid")
	check "the JVM has been swapped out ($out KiB)" holds "$out > 5000"
	collect profile 8000 "$on_load" -t "$pid"
	check_whole_but_for_absent_pages profile
	check "most of it stays out ($(swapped_kb "$pid") KiB)" holds "$(swapped_kb "$pid") > $out / 2"

	start_recorder -i 1ms -t -o collapsed --loop 3s -f 'part-%t' "$pid"
	swap_out "$pid"
	let_run "$pid" 2
	touch recovered
	await has_files_after recovered 2
	stop_recorder
	check_whole_but_for_absent_pages "$(files_after recovered | sed -n 2p)"
}

case_locking() {
	start_java -XX:+UseG1GC -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Field::*' \
		"${exact_inlining[@]}" Field locking
	let_run "$pid" 4
	collect profile 4000 "$on_load" -t --bci -g "$pid"
	check_whole profile "$on_load"
	check_some "a lock is taken under its callers" profile \
		'Thread\.run.*Field\.count.*ReentrantLock\.(un)?lock'
	check_edges profile
}

case_tomcat() {
	has_two_nodes || return 0
	hasten_numa_scan
	program tomcat 0 -XX:+UseG1GC
	start_java "${command[@]:1}"
	let_run "$pid" 30
	await_numa_scan "$pid"
	collect profile 15000 . -t --bci -g "$pid"
	check_share "at most $may_break% of stacks break" 0 "$may_break" profile "$broken"
	check_some "H2 is under Tomcat" profile 'Thread\.run.*org/apache/catalina/.*;org/h2/'
	edge_classes=/jstack/classes:$(jars h2 tomcat10-embed-core) check_edges profile
	kjstack -d 30 -f profile.html "$pid" 2>html.log
	sed 's/^/# /' html.log
	check "a flame graph has the frames" has profile.html 'org/h2/'
}
