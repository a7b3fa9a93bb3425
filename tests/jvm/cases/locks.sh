# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # helpers.sh sets the variables; $ is in class names
# -e lock and lock-holder, several events at once, and pauses.

case_lock_split() {
	start_java Contend split
	kjstack -e lock -d 5 -t -o collapsed -f profile "$pid" 2>lock.log
	check_share "a monitor has 60%" 55 65 profile 'Contend\.sixty;Contend\$Order [0-9]+$'
	check_share "a ReentrantLock has 30%" 25 35 profile \
		'Contend\.thirty;.*;java/util/concurrent/locks/ReentrantLock\$FairSync [0-9]+$'
	check_share "a write lock has 10%" 5 15 profile 'Contend\.ten;.*ReadWriteLock\$FairSync [0-9]+$'
	check_none "pools, sleeps, latches and conditions are no contention" profile '^\[(idle|pool|main)'
	check_none "nor is holding a lock" profile 'Field\.nap'
	check_whole profile
}

case_lock_stuck() {
	start_java Contend stuck
	await eval "kjstack threads $pid | grep -q BLOCKED"
	kjstack -e lock -d 2 --total -o collapsed -f waiter "$pid" 2>waiter.log
	check "a wait that never ends has all the time, in ns" \
		holds "$(count waiter ';long\[\] [0-9]+$') == 2000000000"
	kjstack -e lock-holder -d 2 -o collapsed -f holder "$pid" 2>holder.log
	check_share "and is charged to the holder's sleep" 80 100 holder 'Field\.nap;.*;long\[\] [0-9]+$'
}

case_lock_holder() {
	local known='!\[holder:unknown\]'
	start_java '-XX:CompileCommand=dontinline,Contend::*' Contend holders
	kjstack -e lock-holder -d 8 -i 20ms -o collapsed -f profile "$pid" 2>holder.log
	check_share "nearly every holder is known" 85 100 profile 'Contend\.locked'
	check_share "a holder's sleep has 75%" 68 82 profile 'Contend\.query' "$known"
	check_share "and its work 25%" 18 32 profile 'Contend\.render' "$known"
	check_none "work outside the lock has none" profile 'Contend\.unlocked'
}

# in_jfr FILE TYPE: how many such events the JDK's tool finds.
in_jfr() {
	jfr summary "$1" | awk -v type="$2" '$1 == type { count = $2 } END { print count + 0 }'
}

case_several_events() {
	local cpu
	start_java Contend holders
	start_recorder -e cpu,wall,lock,lock-holder -d 1d -f all.jfr "$pid"
	cpu=$(cpu_ticks "$pid")
	sleep 4
	cpu=$(($(cpu_ticks "$pid") - cpu))
	stop_recorder
	cp "$recorder_log" all.log
	check "each event has its account" holds "$(grep -c '% whole' all.log) == 4"
	check "CPU samples keep their own interval ($cpu ticks of CPU)" \
		holds "(n = $(in_jfr all.jfr jdk.ExecutionSample)) > $cpu / 3 && n < 1.3 * $cpu"
	check "the waits are there" holds "$(in_jfr all.jfr jdk.ThreadPark) > 5"
	check "and the wall clock" holds "$(in_jfr all.jfr profiler.WallClockSample) > 20"
	check_refusal "a format of one event is refused" 'holds one event' \
		kjstack -e cpu,wall -f out/p.collapsed "$pid"
}

case_pauses() {
	mkfifo go
	start_java -XX:+UseSerialGC -Xlog:safepoint:file=safepoints Contend collections
	start_recorder -f pauses.jfr "$pid"
	sed -n '$=' safepoints >before
	echo >go
	await_from "$pid" grep -q collected "$pid.log"
	stop_recorder
	tail -n +$(($(<before) + 1)) safepoints | sed -n 's/.*Safepoint "[A-Za-z]*Collect[A-Za-z]*".*Total: \([0-9]*\) ns.*/\1/p' >logged
	jfr print --json --events kjstack.Pause pauses.jfr >printed
	awk -F '"' '$2 == "duration" { printf "%.0f\n", substr($4, 3) * 1e9 }' printed >recorded
	check "the JVM logged five collections" holds "$(wc -l <logged) == 5"
	check "each is recorded, to the nanosecond" holds "$(grep -cFxf recorded logged) == 5"
	check "with its cause" has printed '"cause": "[A-Za-z]*Collect'
}
