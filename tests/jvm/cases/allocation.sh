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

# record_allocations ARGUMENT...: one round of Allocate. Sets $bytes to the JVM's count.
record_allocations() {
	start_recorder -d 1d "$@" "$pid"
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
	start_java "-XX:+Use$1GC" -Xms96m -Xmx96m Allocate 800
	record_allocations -e alloc -i 100k --total -o collapsed -f profile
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
	start_java -XX:+UseG1GC -Xms96m -Xmx96m Allocate 3000
	record_allocations -e alloc,cpu -i 2m,10ms -f profile.jfr
	kjstack report -e alloc --total -o collapsed profile.jfr >profile
	check_bytes profile
	samples=$(kjstack report -e alloc -o collapsed profile.jfr | count -)
	check "-i 2m takes about a sample in 2 MB ($samples)" \
		holds "$samples > $bytes / 2.5e6 && $samples < $bytes / 1.8e6"
	kjstack report -e cpu -o collapsed profile.jfr >running
	check_some "CPU time is recorded beside it" running 'Allocate\.orders'
	check_none "and has no classes" running '\[\] [0-9]+$'
}

case_alloc_follows() {
	local other
	start_java -XX:+UseSerialGC -Xmx96m Allocate 1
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
