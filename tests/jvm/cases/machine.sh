# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# CPUs, counters and the module's own switches.

case_cycles() {
	if [[ $arch != aarch64 ]]; then
		check_refusal "a machine without a PMU says so" 'no PMU.*; use -e cpu' \
			kjstack -e cycles -f out/profile.html $$
		return
	fi
	start_load split "$short_loops"
	let_run "$pid" 2
	collect profile 3000 "$on_load" -t -e cycles -i 1000000 "$pid"
	check_share "sixty has 60% of the cycles" 56 64 profile ';Load\.sixty[; ]' "$on_load"
	check_whole profile
	check_refusal "a counter that this PMU lacks is refused" '; use -e cpu' \
		kjstack -e cache-misses -f out/profile.html "$pid"
}

case_cpus() {
	local first
	start_busy 0
	first=$pid
	start_busy 1
	collect profile 300 . --cpus 1 "$first" "$pid"
	check_share "only the CPU that was named is sampled" 100 100 profile "^\[dd pid=$pid\]"
}

case_hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online first
	defer "echo 1 >$online"
	start_busy 0
	first=$pid
	start_busy 1
	kill -STOP "$first" "$pid"
	start_recorder -d 9999 -i 2ms -o collapsed -f profile "$first" "$pid"
	echo 0 >$online
	kill -CONT "$first"
	let_run "$first" 2
	kill -STOP "$first"
	echo 1 >$online
	taskset -pc 1 "$pid" >/dev/null
	kill -CONT "$pid"
	let_run "$pid" 2
	stop_recorder
	check_some "sampling goes on while a CPU is offline" profile "pid=$first\].*read_zero"
	check_some "and on that CPU when it is back" profile "pid=$pid\].*read_zero"
}

# doctor_says STATUS REGEX COMMAND...
doctor_says() {
	local status=0
	"${@:3}" >report || status=$?
	has report "$2" && holds "$status == $1"
}

case_doctor() {
	local switch=/sys/module/jstack/parameters/enabled
	start_java Scenes lambda
	check "all is well, and the JVM is named" doctor_says 0 "JVM +HotSpot (1\.)?$jdk" kjstack doctor "$pid"
	check "a user is told to use sudo" doctor_says 1 'sudo kjstack' \
		busybox su -s /bin/sh nobody -c '/jstack/bin/kjstack doctor'
	defer "echo Y >$switch"
	echo N >$switch
	check "the switch is noticed" doctor_says 1 "sudo tee $switch" kjstack doctor
	sh -c "$(grep -o 'echo Y.*' report | sed 's/sudo //')" >/dev/null
	check "and the command that it prints mends that" doctor_says 0 'on, with kernel' kjstack doctor
}

case_unload_module() {
	check "the kernel log is clean" lacks <(dmesg) 'WARNING:|BUG:|Oops|Call [Tt]race'
	defer "insmod $JSTACK_KO duty_cycle_percent=100"
	check "rmmod succeeds" rmmod jstack
	check_refusal "kjstack then says what to do" 'module is not loaded.*modprobe jstack' \
		kjstack -f out/profile.html $$
	check "and so does the doctor" doctor_says 1 'sudo modprobe jstack' kjstack doctor
}
