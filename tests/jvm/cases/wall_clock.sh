# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# -e wall.

# Prints how often the threads of the pool in the profile have been switched out.
pool_switches() {
	local tid
	sed -n 's/^\[pool-[0-9] tid=\([0-9]*\).*/\1/p' first | sort -u | while read -r tid; do
		grep ctxt_switches "/proc/$pid/task/$tid/status"
	done
}

# worked_since LINE: the percentage of its time that the thread says it has worked.
worked_since() {
	awk -v line="$1" 'NR > line && /^shift/ { work += $2; all += $2 + $3 }
		END { printf "%.0f", 100 * work / all }' "$pid.log"
}

case_wall() {
	local line work
	start_java Scenes wall
	kjstack -e wall -d 1 -t -o collapsed -f first "$pid" 2>first.log
	pool_switches >before
	start_recorder -e wall -d 20 -i 20ms -t -o collapsed -f profile "$pid"
	line=$(wc -l <"$pid.log")
	wait "$recorder"
	work=$(worked_since "$line")
	pool_switches >after
	check_share "work has its $work% of a thread's time" $((work - 4)) $((work + 4)) profile \
		'Scenes\.work' '^\[shifts '
	check_share "rest has the remainder" $((96 - work)) $((104 - work)) profile 'Scenes\.rest' '^\[shifts '
	check "a parked thread is counted at each tick" \
		holds "$(count profile '^\[pool-1 .*Scenes\.parkForever;.*LockSupport\.park') == 1000"
	check "four threads are parked" holds "$(wc -l <before) == 8"
	check "and none was woken" diff before after
	check_whole profile
}

case_wall_filters() {
	local record=(kjstack -e wall -d 3 -i 20ms -o collapsed)
	start_java Scenes wall
	"${record[@]}" -t --state blocked -f blocked "$pid" 2>blocked.log
	check_share "--state blocked leaves the thread that wants a monitor" 100 100 blocked \
		'^\[blocked tid=.*Scenes\.enter'
	"${record[@]}" -t --state runnable,timed_waiting -f active "$pid" 2>active.log
	check_some "two states give work" active 'Scenes\.work'
	check_some "and timed rest" active 'Scenes\.rest'
	check_none "but no parked or blocked thread" active '^\[(pool-.|blocked) '
	"${record[@]}" --group-threads -f grouped "$pid" 2>grouped.log
	check "--group-threads adds up a pool" \
		holds "$(count grouped '^\[pool-#\];') == 4 * $(count grouped '^\[blocked\];')"
	check_some "under one frame" grouped '^\[pool-#\];java/lang/Thread\.run;'
}

case_wall_formats() {
	local record=(kjstack -e wall -d 2 -i 20ms) parked='Scenes\.parkForever'
	start_java Scenes wall
	"${record[@]}" -f profile.pb.gz "$pid" 2>pprof.log
	kjstack report -t --show-state -o collapsed profile.pb.gz >stored
	check "pprof has each tick of a parked thread, and its state" \
		holds "$(count stored "^\[pool-1 tid=[0-9]+\];\[WAITING\];.*$parked") == 100"
	check_some "and a blocked thread's" stored '^\[blocked tid=[0-9]+\];\[BLOCKED\];'
	check "it does not add up with CPU time" fails_saying 'profile of cpu does not go with one of wall' \
		kjstack report profile.pb.gz "$JSTACK_SRC/tests/output/fixtures/shop-v1.pb.gz"
	"${record[@]}" -f profile.html "$pid" 2>html.log
	check "the flame graph says what it is" has profile.html '"title":"Wall-clock profile"'
	check "and has the waits" has profile.html "\"$parked\""
	"${record[@]}" -o flat,traces=30 "$pid" >table 2>table.log
	check "the table gives five parked threads 2 s each" has table " 10\.0 s +$parked\$"
}

case_wall_virtual() {
	local ticks parked
	((jdk >= 21)) || { skip "virtual threads came with JDK 21" && return; }
	start_java Field turns
	kjstack -e wall -d 1 -o collapsed -f platform "$pid" 2>platform.log
	check "of a JVM that has none, it says nothing" lacks platform.log virtual
	kill "$pid"
	start_java -Djdk.virtualThreadScheduler.parallelism=2 Field parked
	kjstack -e wall -d 1 -o collapsed -f mounted "$pid" 2>mounted.log
	check "without --virtual, it says what is left out" has mounted.log 'has virtual threads.*--virtual'
	check_none "and they are" mounted parkedRequest
	kjstack -e wall --virtual -d 6 -t --show-state -o collapsed -f profile "$pid" 2>profile.log
	ticks=$(count profile 'Field\.main') parked=$(count profile parkedRequest)
	check "1,000 parked threads count 1,000 times one ($parked, $ticks)" \
		holds "$ticks > 50 && $parked > 850 * $ticks && $parked < 1150 * $ticks"
	check_share "each has its state and its own stack" 100 100 profile \
		'\[virtual\].*WAITING.*;jdk/internal/vm/Continuation\.enter;.*Field\.parkedRequest;.*LockSupport\.park;' parkedRequest
	check "it says that it took a share" has profile.log 'estimated: a tick walked as few as 1 in [0-9]+'
	check "in its account of quality too" has profile.log 'dropped.*virtual threads estimated from'
	check_refusal "--virtual is for the wall clock" 'needs -e wall' kjstack --virtual -f out/p.html "$pid"
}

# Each request is a thread that lives for 0.4 s, and waits three times as long in query as in login.
case_wall_virtual_requests() {
	((jdk >= 21)) || { skip "virtual threads came with JDK 21" && return; }
	start_java -Xmx32m Virtual requests
	kjstack -e wall --virtual -d 10 --state timed_waiting -o collapsed -f profile "$pid" 2>profile.log
	check_share "brief threads' waits have their true shares" 68 82 profile 'Virtual\.query' 'Virtual\.(query|login)'
	check_whole profile
}
