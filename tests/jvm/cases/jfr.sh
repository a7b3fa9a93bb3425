# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# Recording to JFR, and finding a moment in it afterwards.

jdk_jfr() {
	jfr -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$@"
}

# jfr_count FILE EVENT: by the JDK's own tool.
jfr_count() {
	jdk_jfr summary "$1" | awk -v event="$2" '$1 == event { print $2 }'
}

# Both print "SAMPLES METHOD" for the three hottest; our table gives time, at 10 ms a sample.
hottest_by_jdk() {
	jdk_jfr view --width 300 hot-methods "$1" |
		awk '/%$/ { count = $(NF - 1); sub(/,/, "", count); sub(/\(.*/, ""); print count, $0 }' |
		head -n 3
}

hottest_by_us() {
	kjstack report -g -o flat=3 "$@" | tr / . | sed 's/(.*//' | awk '/^Hottest by total/ { exit }
		$1 ~ /%$/ { printf "%.0f %s\n", $2 * ($3 == "s" ? 100 : 0.1), $7 }'
}

# most_at_once FILE...: the most CPU samples that any file has in its first millisecond.
most_at_once() {
	local file
	for file; do
		kjstack report -e cpu --to 1ms -o collapsed "$file" 2>/dev/null | count -
	done | sort -n | tail -n 1
}

case_spike() {
	local from to range spike='Spike\.reprice'
	((jdk > 8)) || { skip "Tomcat 10 needs JDK 11" && return; }
	program spike 0 "${exact_inlining[@]}"
	start_java "${command[@]:1}"
	let_run "$pid" 10
	mkdir files
	start_recorder --all-jvms --loop 5s -e cpu,wall -i 10ms,200ms -f 'files/p-%t.jfr'
	await has_files files 3
	touch spike
	await_from "$pid" grep -q '^spike' "$pid.log"
	await has_files files $(($(find files -type f | wc -l) + 2))
	stop_recorder TERM
	kill "$pid"
	read -r _ from to < <(grep '^spike' "$pid.log")
	range=(--from "@$from" --to "@$to")
	kjstack report -e cpu -o collapsed files/* >all 2>all.log
	kjstack report -e cpu -o collapsed "${range[@]}" files/* >during 2>during.log
	check_share "the spike is small in the whole recording" 1 20 all "$spike"
	check_share "and large in its two seconds" 30 100 during "$spike"
	check "which hold all of it" holds "$(count during "$spike") == $(count all "$spike")"
	check_some "and Tomcat's work too" during 'org/apache/catalina'
	check "no rotation makes a spike of its own" holds "$(most_at_once files/*) <= 2 * $(nproc)"
	kjstack diff --base-to "@$from" "${range[@]}" -n -o flat=1 files/* >change 2>change.log
	check "it is the largest change from the time before" has change "new .* $spike\$"
	kjstack report -e wall --state runnable -t -o collapsed "${range[@]}" files/* >ticks 2>ticks.log
	check_some "the wall clock saw it too" ticks '^\[repricer-[0-9] '

	kjstack report -f during.jfr "${range[@]}" files/* 2>during.log
	check "the JDK counts as many samples" \
		holds "$(jfr_count during.jfr jdk.ExecutionSample) == $(count during)"
	cat files/* >joined.jfr
	check "in the files end to end too" \
		holds "$(jfr_count joined.jfr jdk.ExecutionSample) == $(count all)"
	[[ ! ${SPIKE_DIR-} ]] || cp -r files during.jfr "$pid.log" "$SPIKE_DIR"
	((jdk >= 21)) || return 0
	hottest_by_jdk during.jfr >theirs
	hottest_by_us "${range[@]}" files/* >ours 2>ours.log
	check "jfr view puts the spike first" has <(head -n 1 theirs) "^[0-9]+ $spike\$"
	check "with the count of our table" diff <(head -n 1 theirs) <(head -n 1 ours)
	check "and so for the next two" diff <(cut -d ' ' -f 1 theirs) <(cut -d ' ' -f 1 ours)
}

has_samples_in() {
	(($(kjstack report -o collapsed "$1" | count -) >= $2))
}

case_killed_recorder() {
	local ours
	start_load split
	start_recorder -d 9999 -i 2ms -f profile.jfr "$pid"
	await_from "$recorder" has_samples_in profile.jfr 1000
	kill -9 "$recorder" "$pid"
	wait "$recorder" 2>/dev/null || true
	kjstack report -o collapsed profile.jfr >profile 2>report.log
	ours=$(count profile)
	check "what was flushed is there ($ours)" holds "$ours >= 1000"
	check_some "with its names" profile 'Load\.sixty'
	check "no draft is left" lacks <(ls -A) '^\.kjstack'
	((jdk == 8)) ||
		check "the JDK reads it" holds "$(jfr_count profile.jfr jdk.ExecutionSample) == $ours"
}
