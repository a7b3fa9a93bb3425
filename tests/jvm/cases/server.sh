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
	local home=/usr/lib/jvm/contained id=0123456789ab group jvm
	group=/sys/fs/cgroup/docker-$id$(printf %052d 0).scope
	mkdir $home "$group"
	defer "rmdir $home; await rmdir $group"
	spawn unshare -Urmpf --mount-proc sh -c "mount -o bind $JAVA_HOME/ $home &&
		mount -t tmpfs tmp /tmp && cd / && exec $home/bin/java Copies hostile"
	await_from "$pid" grep -q ready "$pid.log"
	jvm=$(xargs <"/proc/$pid/task/$pid/children")
	defer "kill -9 $jvm"
	echo "$jvm" >"$group/cgroup.procs"
	check "the JVM is process 1 of its namespace" has "/proc/$jvm/status" "^NSpid:.$jvm.1\$"
	check "list has it by the host's pid" has <(kjstack list) "^$jvm .* $id +Copies\$"
	collect profile 3000 'Copies[$]<' -t --all-jvms
	check_whole profile
	check_some "its threads have their Java names" profile \
		"pid=$jvm\];\[a thread name of well over fifteen bytes tid=[0-9]+\];java/lang/Thread\.run;"
	kjstack -d 1 --all-jvms -f stored.pb.gz 2>stored.log
	kjstack report --group-processes --show-container -o collapsed stored.pb.gz >stored
	check_share "a stored profile says which program it was, and where" 100 100 stored \
		"^\[Copies\];\[container=$id\];"
	check "a thread dump has the namespace's thread ids" has <(kjstack threads "$jvm") \
		'^"a thread name of well over fifteen bytes" .* nid=(0x[0-9a-f]{1,2}|[0-9]{1,2}) '
}

has_files() {
	(($(find "$1" -name 'p-*' | wc -l) >= $2))
}

# The module counts the samples that it takes, and the hook is told each file's span.
case_loop() {
	local taken
	start_load split
	mkdir files
	# shellcheck disable=SC2016 # for the hook
	start_recorder --loop 1s -i 2ms --stats -f 'files/p-%t.pb.gz' \
		--on-rotate 'sh -c "echo $KJSTACK_START $KJSTACK_END $0 >>spans; sleep 3"' "$pid"
	await has_files files 6
	stop_recorder TERM
	kjstack report -o collapsed files/* >merged 2>report.log
	taken=$(sed -n 's/^Handler: \([0-9]*\) samples.*/\1/p' "$recorder_log")
	check "together the files hold all $taken samples taken" holds "$(count merged) == $taken"
	check "the hook has run on each" diff <(ls "$PWD"/files/*) <(cut -d ' ' -f 3 spans | sort)
	# shellcheck disable=SC2016 # for awk
	check "each starts where the last ended" \
		awk 'NR > 1 && $1 != end { print; exit 1 } { end = $2 }' <(sort -n -k 1,1 -k 2,2 spans)
	check_share "their stacks are named" 95 100 merged 'Load\.(sixty|thirty|ten)' 'Load\.drive|unknown'
}

case_crash() {
	local doomed
	mkdir files
	start_recorder --all-jvms --loop 1s -i 2ms -o collapsed -f 'files/p-%t.txt'
	start_load split -XX:-CreateCoredumpOnCrash -XX:+IgnoreUnrecognizedVMOptions
	doomed=$pid
	await grep -rq 'Load\.sixty' files
	kill -SEGV "$doomed"
	wait "$doomed" 2>/dev/null || true
	check "the JVM has crashed" test -s "hs_err_pid$doomed.log"
	start_load dispatch
	check "a JVM that comes later is profiled" await_from "$recorder" grep -rq 'Load\.dispatch' files
	stop_recorder TERM
	check "the crash is logged" has "$recorder_log" "JVM $doomed \(Load\) has exited or crashed"
	cat files/* >merged
	check_some "its last moments are there" merged "pid=$doomed\];.*VMError::report_and_die"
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
