# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# -e alloc.

# Prints how many kB of its libjvm's code the process has private copies of.
copied_code() {
	awk '/^[0-9a-f]+-/ { code = /r-xp.*libjvm/ } code && /^Anonymous/ { sum += $2 }
		END { print sum + 0 }' "/proc/$1/smaps"
}

has_probes() {
	(($(copied_code "$1") > 0))
}

has_no_probes() {
	! has_probes "$1"
}

# A JDK that the host shares is on 9p, where no probe is allowed.
use_local_jdk() {
	[[ $JAVA_HOME == *-given ]] || return 0
	[[ -d /usr/lib/jvm/local ]] || cp -a "$JAVA_HOME" /usr/lib/jvm/local
	PATH=/usr/lib/jvm/local/bin:$PATH
}

# start_allocating COLLECTOR MEGABYTES: sets $pid. With -Xbatch its one thread is at rest
# while entries are patched, which torn_fetch.sh says the emulator needs.
start_allocating() {
	use_local_jdk
	start_java "-XX:+Use$1GC" -Xbatch -Xms96m -Xmx96m Allocate "$2"
}

# record_allocations ARGUMENT...: one round of Allocate. Sets $bytes to the JVM's count.
record_allocations() {
	start_recorder -d 1d "$@"
	await_from "$recorder" has_probes "$pid"
	touch go
	await_from "$pid" test ! -e go
	stop_recorder
	bytes=$(awk '/^allocated/ { bytes = $2 } END { print bytes }' "$pid.log")
}

# check_bytes FILE: of bytes.
check_bytes() {
	local total
	total=$(count "$1")
	check_share "small objects have 60%" 55 65 "$1" "Allocate\.orders;Allocate\\\$Order "
	check_share "arrays have 30%" 25 35 "$1" 'Allocate\.array;long\[\] '
	check_share "arrays too large for a TLAB have 10%" 5 15 "$1" 'Allocate\.huge;byte\[\] '
	check "the total is the JVM's own ($total of $bytes)" \
		holds "$total >= 0.9 * $bytes && $total <= 1.1 * $bytes"
	check_share "stacks are whole" 99.5 100 "$1" '^Allocate\.main;'
}

allocate_under() {
	start_allocating "$1" 3200
	record_allocations -e alloc -i 100k --total -o collapsed -f profile "$pid"
	check_bytes profile
	check "the probes go with the recording" has_no_probes "$pid"
}

case_alloc() {
	allocate_under G1
}

case_alloc_parallel() {
	allocate_under Parallel
}

case_alloc_zgc() {
	allocate_under Z
}

case_alloc_thinned() {
	local samples
	start_allocating G1 3000
	record_allocations -e alloc,cpu -i 2m,10ms -f profile.jfr "$pid"
	kjstack report -e alloc --total -o collapsed profile.jfr >profile
	check_bytes profile
	samples=$(kjstack report -e alloc -o collapsed profile.jfr | count -)
	check "-i 2m takes about a sample in 2 MB ($samples)" \
		holds "$samples > $bytes / 2.5e6 && $samples < $bytes / 1.8e6"
	kjstack report -e cpu -o collapsed profile.jfr >running
	check_some "CPU time is recorded beside it" running 'Allocate\.orders'
	check_none "and has no classes" running '\[\] [0-9]+$'
}

# With the smallest TLABs, much of the JVM's time goes on traps.
case_alloc_traps() {
	use_local_jdk
	start_java -XX:+UseSerialGC -XX:TLABSize=2k -XX:-ResizeTLAB -Xmx96m Allocate 200
	record_allocations -e alloc,cpu -i 100m,1ms -f profile.jfr "$pid"
	kjstack report -e cpu -o collapsed profile.jfr >running
	check_some "CPU samples land in traps" running 'send_allocation.*uprobe'
	check_share "and have their true callers" 100 100 running \
		'^Allocate\.main;.*;(MemAllocator|[A-Za-z]*Klass)::[^;]*;AllocTracer::send_allocation' \
		'send_allocation_(in_new|outside)_tlab'
	check_whole running
}

case_alloc_loop() {
	local files
	start_allocating G1 800
	record_allocations -e alloc -i 100k --all-jvms --loop 1s -f 'minute-%n.pb.gz'
	files=(minute-*.pb.gz)
	check "the recording is in several files (${#files[@]})" holds "${#files[@]} > 1"
	kjstack report --total -o collapsed "${files[@]}" | sed 's/^\[[^;]*\];//' >profile
	check_bytes profile

	record_allocations -e alloc -i 100k -f again.pb.gz "$pid"
	kjstack report -f first.pb.gz "${files[@]}"
	kjstack diff --total first.pb.gz again.pb.gz >difference
	check "diff compares allocations" has difference 'Allocate.Order'
}

# view_share FILE VIEW REGEX: the percentage in that row of the JDK's own table.
view_share() {
	jfr view --width 200 "$2" "$1" | tee "$2.log" | sed -nE "s/^$3.* ([0-9.]+)%\$/\1/p"
}

case_alloc_with_all() {
	local share
	((jdk >= 21)) || { skip "jfr view needs JDK 21" && return; }
	use_local_jdk
	start_java Contend split
	start_allocating G1 800
	record_allocations -e cpu,wall,alloc,lock -i 10ms,50ms,100k,50ms --all-jvms -f all.jfr
	share=$(view_share all.jfr allocation-by-site 'Allocate\.orders')
	check "jfr view has the sites ($share%)" holds "$share > 55 && $share < 65"
	share=$(view_share all.jfr allocation-by-class 'long\[\]')
	check "and the classes ($share%)" holds "$share > 25 && $share < 35"
	jfr view --width 200 contention-by-site all.jfr >contention.log
	check "and the contention" has contention.log 'Contend\.sixty'
	check "CPU samples are there" holds "$(in_jfr all.jfr jdk.ExecutionSample) > 20"
	check "and the wall clock" holds "$(in_jfr all.jfr profiler.WallClockSample) > 20"
}

case_alloc_follows() {
	local other
	start_allocating Serial 1
	other=$pid
	start_recorder -e alloc -o collapsed -f profile -- java -XX:+UseSerialGC -Xmx96m Allocate 200
	await_from "$recorder" grep -q '^ready' "$recorder_log"
	check "another JVM on the same libjvm has no probes" has_no_probes "$other"
	stop_recorder TERM
	check_some "a command's allocations are recorded" profile 'Allocate\.array;long\[\] '

	start_recorder -e alloc --all-jvms -o collapsed -f all
	await_from "$recorder" has_probes "$other"
	kill -9 "$recorder"
	check "the probes go with a reader that is killed" await has_no_probes "$other"
}

case_alloc_errors() {
	start_busy
	check_refusal "a process that is no JVM is refused" 'needs a JVM' \
		kjstack -e alloc -f out/profile.html "$pid"
	kill "$pid"
	start_java -XX:+UseSerialGC -XX:-UseTLAB -Xmx96m Scenes wall
	check_refusal "so is a JVM without TLABs" 'UseTLAB' kjstack -e alloc -f out/profile.html "$pid"
}

case_alloc_stripped() {
	copy_jdk
	edit-library "$libjvm" renumber >id
	edit-library "$libjvm" strip
	start_java -XX:+UseSerialGC -Xmx96m Allocate 1
	check_refusal "a stripped libjvm is refused, with the package to install" \
		"openjdk-$jdk-dbg" kjstack -e alloc -f out/profile.html "$pid"
}
