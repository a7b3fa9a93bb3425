# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# Always-on profiling of a whole server.

case_all_jvms() {
	local early late other
	start_busy
	other=$pid
	start_load split
	early=$pid
	start_recorder --all-jvms -d 9999 -i 2ms -o collapsed -f profile
	start_load dispatch
	late=$pid
	kjstack list >listing
	check "list has a JVM's pid, JDK and main class" has listing "^$early +(1\.)?${jdk}[^ ]* +- +Load\$"
	check "and nothing but JVMs" holds "$(wc -l <listing) == 3"
	kill -9 "$early"
	let_run "$late" 4
	stop_recorder
	check_some "a JVM that ran before is profiled" profile "pid=$early\];.*Load\.sixty"
	check_some "so is one that came later, and outlived it" profile "pid=$late\];.*Load\.dispatch"
	check_none "other processes are not" profile "pid=$other\]"
}

case_cgroup() {
	local group=/sys/fs/cgroup/shop inside outside
	mkdir -p $group/web
	defer "rmdir $group/web $group"
	start_load split
	outside=$pid
	start_load split
	inside=$pid
	echo "$inside" >$group/web/cgroup.procs
	kjstack list --cgroup $group >listing
	check "list has the JVM in the cgroup" has listing "^$inside "
	check "and not the other" lacks listing "^$outside "
	collect profile 200 'Load\.sixty' --cgroup /shop
	check_share "only JVMs below the cgroup are profiled" 100 100 profile "^\[[^;]* pid=$inside\]"
	check_refusal "no such cgroup" 'no such cgroup' kjstack --cgroup /none -f out/profile.html
}

# The JDK's path leads to an empty directory on the host.
case_container() {
	local home=/usr/lib/jvm/contained jvm
	mkdir $home
	defer "rmdir $home"
	spawn unshare -Urmpf --mount-proc sh -c "mount -o bind $JAVA_HOME/ $home &&
		mount -t tmpfs tmp /tmp && cd / && exec $home/bin/java Copies hostile"
	await_from "$pid" grep -q ready "$pid.log"
	jvm=$(xargs <"/proc/$pid/task/$pid/children")
	defer "kill -9 $jvm"
	check "the JVM is process 1 of its namespace" has "/proc/$jvm/status" "^NSpid:.$jvm.1\$"
	check "list has it by the host's pid" has <(kjstack list) "^$jvm .* Copies\$"
	collect profile 3000 'Copies[$]<' -t --all-jvms
	check_whole profile
	check_some "its threads have their Java names" profile \
		"pid=$jvm\];\[a thread name of well over fifteen bytes tid=[0-9]+\];java/lang/Thread\.run;"
}

has_files() {
	(($(find "$1" -name 'p-*' | wc -l) >= $2))
}

# A second session, which never rotates, sees the same stretch of the JVM's life.
case_loop() {
	local witness
	start_load split
	kill -STOP "$pid"
	mkdir files
	start_recorder -d 9999 -i 2ms -o collapsed -f whole "$pid"
	witness=$recorder
	start_recorder --loop 1s -i 2ms -f 'files/p-%t.pb.gz' "$pid"
	kill -CONT "$pid"
	let_run "$pid" 8
	kill -STOP "$pid"
	stop_recorder TERM
	recorder=$witness stop_recorder
	kjstack report -o collapsed files/* >merged 2>report.log
	check "there is a file for each period" has_files files 4
	check "together they hold every sample taken" \
		holds "$(count merged) == $(summary_count "$recorder_log" samples)"
	check "there is no gap between them" holds "$(count merged) >= 0.98 * $(count whole)"
	check_share "their stacks are named" 95 100 merged 'Load\.(sixty|thirty|ten)' 'Load\.drive|unknown'
}

case_keep() {
	local first
	start_busy
	mkdir files
	touch files/p-notes.txt
	start_recorder --loop 1s --keep 3 -o collapsed -f 'files/p-%t.txt' "$pid"
	await has_files files 2
	first=$(find files -name 'p-2*' | sort | head -n 1)
	await test ! -e "$first"
	stop_recorder TERM
	check "--keep leaves the newest three" holds "$(find files -name 'p-2*' | wc -l) == 3"
	check "and what is not its own" test -e files/p-notes.txt
}

case_full_disk() {
	start_busy
	mkdir disk
	mount -t tmpfs -o size=1m disk disk
	defer "umount $PWD/disk"
	start_recorder --loop 1s -o collapsed -f 'disk/p-%t.txt' "$pid"
	await has_files disk 1
	cat /dev/zero >disk/filler 2>/dev/null || true
	await_from "$recorder" grep -q 'No space' "$recorder_log"
	check "a full disk is logged" has "$recorder_log" 'No space left.*; free some space'
	rm disk/filler disk/p-*
	check "recording goes on once there is room" await_from "$recorder" has_files disk 2
	stop_recorder TERM
	check "no file is half written" lacks <(find disk -type f \( ! -name 'p-*' -o -size 0 \)) .
}

kernel_memory() {
	kjstack -d 1 --stats -o collapsed "$@" 2>&1 | sed -n 's/.*; \([0-9]*\) KiB of kernel memory/\1/p'
}

case_ten_jvms() {
	local pids=() none one ten
	for _ in {1..10}; do
		start_java -Xint -XX:+UseSerialGC -Xmx16m Scenes idle
		pids+=("$pid")
	done
	spawn sleep 9999
	none=$(kernel_memory "$pid")
	one=$(kernel_memory "${pids[0]}")
	ten=$(kernel_memory "${pids[@]}")
	check "nine more JVMs take less than a second copy of the rules ($none, $one, $ten KiB)" \
		holds "$ten > $one && $ten - $one < $one - $none"
}
