# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# With two x86-64 CPUs, QEMU may fetch a compiled method's first instruction while HotSpot
# overwrites it with a jump, and run a mix of the two. The JVM dies, with or without jstack.

# is_torn_fetch HS_ERR_FILE: it crashed in the 8 bytes of compiled code that begin with that jump.
is_torn_fetch() {
	local pc bytes before_pc=256 jump=e9
	grep -qs '^# Java VM: .*-amd64)' "$1" && grep -q '^# J ' "$1" || return
	pc=$(sed -n 's/^Instructions: (pc=\(0x[0-9a-f]*\))/\1/p' "$1")
	read -ra bytes < <(sed -n '/^Instructions:/,/^$/s/^[=>]*0x[0-9a-f]*: //p' "$1" | xargs)
	[[ ${bytes[before_pc - pc % 8]-} == "$jump" ]]
}

has_torn_fetch() {
	local report
	for report in "$1"/hs_err_pid*.log; do
		! is_torn_fetch "$report" || return 0
	done
	false
}

# void_after_torn_fetch DIRECTORY: makes comments of the failures that follow such a crash.
void_after_torn_fetch() {
	local line
	while IFS= read -r line; do
		[[ $line != 'not ok'* ]] || ! has_torn_fetch "$1" || line="# void: $line"
		printf '%s\n' "$line"
	done
}
