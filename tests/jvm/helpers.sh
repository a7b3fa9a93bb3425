# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # run sets $name; the cases use the rest
# What the cases of tests/jvm/run are written in.
#
# A guest may get a tenth of a CPU, so nothing here counts on how long a thing takes.

jdk=$(realpath "$JAVA_HOME" | sed 's/.*java-\([0-9]*\).*/\1/')
arch=$(uname -m)
patience=300
# The percentage of stacks that may fail to reach their root.
case $jdk in
17 | 21 | 25) may_break=0.1 ;;
*) may_break=0.5 ;;
esac
broken='(^|;)\[(broken:[a-z_]+|truncated)\]'
# QEMU is much slower in a loop that straddles two pages, as an unrolled one often does. That
# would change the true shares of methods whose shares are supposed to be known.
short_loops=-XX:LoopUnrollLimit=0
exact_inlining=(-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints)
started='!\[broken:starting\]'

# ---- Verdicts

# check DESCRIPTION COMMAND...: what the command prints is shown if it fails.
check() {
	if "${@:2}" >check.txt 2>&1; then
		echo "ok - $name: $1"
	else
		echo "not ok - $name: $1"
		cut -c -600 check.txt | head -n 20 | sed 's/^/#   /'
	fi
}

skip() {
	echo "ok - $name # SKIP $1"
}

show_logs() {
	tail -n 8 ./*.log 2>/dev/null | cut -c -300 | sed 's/^/#   /'
	sed -n '/^#  SIG/p; /^# Problematic frame/{n;p}' ./hs_err_pid*.log 2>/dev/null || true
}

# has FILE REGEX; lacks FILE REGEX
has() {
	grep -qE -- "$2" "$1" || { echo "no '$2' in $1:" && head -n 15 "$1" && false; }
}

lacks() {
	[[ -e $1 ]] && ! grep -E -- "$2" "$1"
}

# holds EXPRESSION: of decimal numbers.
holds() {
	awk "BEGIN { exit !($1) }" || { echo "false: $1" && false; }
}

# ---- Collapsed profiles

# stacks FILE REGEX...: those that match every REGEX, and no !REGEX.
stacks() {
	case ${2-} in
	'') cat "$1" ;;
	!*) { LC_ALL=C grep -avE -- "${2#!}" "$1" || true; } | stacks - "${@:3}" ;;
	*) { LC_ALL=C grep -aE -- "$2" "$1" || true; } | stacks - "${@:3}" ;;
	esac
}

# count FILE REGEX...: their samples.
count() {
	stacks "$@" | awk '{ sum += $NF } END { print sum + 0 }'
}

commonest() {
	stacks "$@" | awk '{ print $NF, $0 }' | sort -rn | head -n 5 |
		sed 's/^\(.\{200\}\).*\(.\{350\}\)$/\1 ... \2/'
}

# check_share DESCRIPTION LEAST MOST FILE REGEX [AMONG...]: in percent. Fails without samples.
check_share() {
	local part whole share
	part=$(count "${@:4}")
	whole=$(count "$4" "${@:6}")
	share=$(awk "BEGIN { printf \"%.2f\", $whole ? 100 * $part / $whole : 0 }")
	check "$1 ($share% of $whole)" share_is_within "$part" "$whole" "${@:2}"
}

share_is_within() {
	local part=$1 whole=$2 least=$3 most=$4 file=$5 regex=$6
	holds "$whole && 100 * $part >= $least * $whole && 100 * $part <= $most * $whole" && return
	if holds "100 * $part < $least * $whole" >/dev/null; then
		regex=!$regex
	fi
	commonest "$file" "${regex#!!}" "${@:7}"
	false
}

# check_whole FILE [AMONG...]
check_whole() {
	check_share "at most $may_break% of stacks break" 0 $may_break "$1" "$broken" "$started" "${@:2}"
}

# check_some DESCRIPTION FILE REGEX...; check_none DESCRIPTION FILE REGEX...
check_some() {
	local found
	found=$(count "${@:2}")
	check "$1 ($found)" has_samples "$found" "$2"
}

has_samples() {
	(($1 > 0)) || { commonest "$2" && false; }
}

check_none() {
	check "$1" has_no_samples "${@:2}"
}

has_no_samples() {
	[[ -s $1 ]] && holds "$(count "$@") == 0" && return
	commonest "$@"
	false
}

# check_edges FILE...: of profiles made with --bci -g. $edge_classes may be a class path.
check_edges() {
	check "every call is in its caller's class file" edge_check "$@"
	sed -n 's/^[^ ]* \([0-9]*\) \([0-9]*\) [0-9]*$/# \1 edges checked, \2 unverifiable/p' check.txt
}

edge_check() {
	java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC EdgeCheck "$JAVA_HOME" \
		"${edge_classes:-/jstack/classes}" "$@"
}

# ---- Processes

cleanups=()

# defer COMMAND: for when the case ends, however it does.
defer() {
	cleanups=("$1" "${cleanups[@]}")
}

clean_up() {
	local command
	set +eE
	trap - ERR
	{
		# shellcheck disable=SC2046 # a list
		kill -9 $(jobs -p)
		wait
		for command in "${cleanups[@]}"; do
			eval "$command"
		done
	} 2>/dev/null
}

# await COMMAND...: until it succeeds.
await() {
	local end=$((SECONDS + patience))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < end)) || { echo "# waited in vain for: $*" && return 1; }
		sleep 0.2
	done
}

# await_from PID COMMAND...: the same, but fails as soon as the process has gone.
await_from() {
	await succeeds_or_is_gone "$@" && "${@:2}" >/dev/null 2>&1 && return
	echo "# process $1 did not bring about: ${*:2}"
	false
}

succeeds_or_is_gone() {
	"${@:2}" || ! kill -0 "$1"
}

# spawn COMMAND...: sets $pid. The output goes to $pid.log.
spawn() {
	{ exec "$@" >"$BASHPID.log" 2>&1; } &
	pid=$!
}

# start_java ARGUMENT...: a workload that says when it is ready. Sets $pid.
start_java() {
	spawn java "$@"
	await_from "$pid" grep -q '^ready' "$pid.log"
}

# start_load MODE JVM_FLAG...: sets $pid.
start_load() {
	spawn java -XX:+UseG1GC "${@:2}" Load "$1" 9999
	await_from "$pid" has_thread "$pid" load
}

# Before JDK 9 the kernel is not told threads' names, so it takes a profile to see them.
has_thread() {
	if ((jdk > 8)); then
		grep -qx "$2" "/proc/$1"/task/*/comm
	else
		kjstack -d 1 -t -o collapsed "$1" | grep -q "^\[$2 "
	fi
}

# start_busy [CPU]: a process that is no JVM, and reads /dev/zero. Sets $pid.
start_busy() {
	spawn ${1:+taskset -c "$1"} dd if=/dev/zero of=/dev/null bs=64k
	await_from "$pid" grep -qx dd "/proc/$pid/comm"
}

cpu_ticks() {
	sed 's/.*) //' "/proc/$1/stat" | awk '{ print $12 + $13 }'
}

has_run_until() {
	(($(cpu_ticks "$1") >= $2))
}

# let_run PID SECONDS: of CPU time.
let_run() {
	await_from "$1" has_run_until "$1" $(($(cpu_ticks "$1") + 100 * $2))
}

# ---- kjstack

# collect FILE SAMPLES REGEX ARGUMENT...: records until that many samples match.
collect() {
	local file=$1 wanted=$2 regex=$3 seconds=$(($2 / 800 + 1)) spent=0 found
	: >"$file"
	while ((spent < patience)); do
		kjstack -d $seconds -i 1ms -o collapsed "${@:4}" >>"$file" 2>>"$file.log"
		found=$(count "$file" "$regex")
		((found < wanted)) || return 0
		spent=$((spent + seconds))
		seconds=$(((wanted - found) * spent * 5 / (4 * found + 1) + 1))
		((seconds <= 4 * spent)) || seconds=$((4 * spent))
	done
	echo "# only $found of $wanted samples match $regex"
	commonest "$file" | sed 's/^/#   /'
	false
}

# start_recorder ARGUMENT...: returns once it samples. Sets $recorder and $recorder_log.
start_recorder() {
	local pid
	spawn kjstack "$@"
	recorder=$pid recorder_log=$pid.log
	await is_waiting_for_samples "$pid"
}

# Linux 5.10 gives no wchan on x86-64.
is_waiting_for_samples() {
	grep -qE 'poll|nanosleep' "/proc/$1/stack" || ! kill -0 "$1"
}

# stop_recorder [SIGNAL]: fails unless it ends well.
stop_recorder() {
	kill "-${1:-INT}" "$recorder"
	wait "$recorder"
}

# summary_count LOG WHAT: the number before WHAT in the summaries, added up.
summary_count() {
	{ grep -E '% whole' "$1" | grep -oE "[0-9]+ $2" || true; } |
		awk '{ sum += $1 } END { print sum + 0 }'
}

# check_refusal DESCRIPTION REGEX COMMAND...: the message matches, and out/ stays empty.
check_refusal() {
	mkdir -p out
	chmod 777 out
	check "$1" is_refused "${@:2}"
}

is_refused() {
	fails_saying "$@" && ! find out -mindepth 1 | grep .
}

# fails_saying REGEX COMMAND...
fails_saying() {
	local status=0
	timeout $patience "${@:2}" 2>refusal.txt || status=$?
	has refusal.txt "$1" && holds "$status > 0 && $status < 124"
}
