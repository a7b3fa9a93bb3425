# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# What a profile says of its own quality, and that it says the same everywhere.

# account_in FILE: the warnings and the summary in a log or a table, without their framing.
account_in() {
	sed -nE 's/^(kjstack: warning:|  Warning) +/warning: /p
		s/^(kjstack:|  Quality) +([0-9]+ samples, [^;]*).*/\2/p' "$1" | sort
}

# check_same_account LOG PPROF: report of the file says all that the recording did.
check_same_account() {
	local line
	account_in "$1" >recorded
	sed 's/^/# /' recorded
	check "the recording has a summary" has recorded '% whole'
	kjstack report "$2" >table
	check "the table of its file has the same figures and words" diff recorded <(account_in table)
	kjstack report -f page.html "$2" 2>page.log
	check "so has report's summary" diff recorded <(account_in page.log)
	while read -r line; do
		grep -qF -- "\"${line#warning: }\"" page.html || echo "$line"
	done <recorded >missing
	check "and so has the page" lacks missing .
}

# A JVM's start, cut short by -j, has several kinds of stack that are not whole.
case_same_account() {
	kjstack -i 2ms -j 6 -f profile.pb.gz -- java -version 2>profile.log
	check "the main reason is named, with its remedy" has profile.log \
		'warning: [0-9.]+% of stacks are marked \[truncated\]: .*Remedy: raise -j'
	check_same_account profile.log profile.pb.gz
	kjstack report -o collapsed profile.pb.gz >profile 2>report.log
	check "the summary counts the stacks that are marked" holds \
		"$(summary_count profile.log truncated) == $(count profile '\[truncated\]') &&
		$(summary_count profile.log while) == $(count profile '\[broken:starting\]')"
}

case_breaker() {
	local limit=/sys/module/jstack/parameters/duty_cycle_percent
	start_java -Xint HalfDeep
	defer "echo $(<$limit) >$limit"
	echo 1 >$limit
	kjstack -d 6 -i 1ms -f profile.pb.gz "$pid" 2>profile.log
	check "skipped samples are counted" holds "$(summary_count profile.log skipped) > 0"
	check "with a warning that deep stacks lose by it, and the remedy" has profile.log \
		'skipped samples.*shares are skewed: deep stacks.* less .*raise -i.*duty_cycle_percent'
	check_same_account profile.log profile.pb.gz
	kjstack report -o collapsed profile.pb.gz >profile 2>report.log
	check_share "the deep half does show as less" 1 49 profile 'HalfDeep\.deep' 'HalfDeep\.spin'
}

# A stopped reader lets the ring fill.
case_dropped() {
	start_java -Xint HalfDeep
	start_recorder -d 9999 -i 1ms -f profile.pb.gz "$pid"
	kill -STOP "$recorder"
	let_run "$pid" 4
	kill -CONT "$recorder"
	stop_recorder
	check "dropped samples are counted" holds "$(summary_count "$recorder_log" dropped) > 0"
	check "with a warning" has "$recorder_log" 'warning: .*dropped from a full ring.*Remedy'
	check_same_account "$recorder_log" profile.pb.gz
}

uptime_seconds() {
	cut -d ' ' -f 1 /proc/uptime
}

# seconds_off FILE: what its summaries say, added up.
seconds_off() {
	sed -nE 's/.*% whole.* switched off for ([0-9.]+) ([mun]?s).*/\1 \2/p' "$1" | awk '
		BEGIN { unit["s"] = 1; unit["ms"] = 1e-3; unit["us"] = 1e-6; unit["ns"] = 1e-9 }
		{ sum += $1 * unit[$2] }
		END { print sum + 0 }'
}

# switch_off SECONDS: for at least that long. Sets $longest to the most that it can have been.
switch_off() {
	local switch=/sys/module/jstack/parameters/enabled start
	defer "echo Y >$switch"
	start=$(uptime_seconds)
	echo N >$switch
	sleep "$1"
	echo Y >$switch
	longest=$(awk "BEGIN { print $(uptime_seconds) - $start + 0.1 }")
}

case_switched_off() {
	local longest off
	start_busy
	start_recorder -d 9999 -f profile.pb.gz "$pid"
	switch_off 2
	let_run "$pid" 1
	stop_recorder
	off=$(seconds_off "$recorder_log")
	check "the time is reported ($off s)" holds "$off >= 2 && $off <= $longest"
	check "with a warning" has "$recorder_log" 'warning: sampling was switched off.*enabled'
	check_same_account "$recorder_log" profile.pb.gz
}

case_loop_account() {
	local longest file off
	start_busy
	mkdir files
	start_recorder --loop 1s -f 'files/p-%t.pb.gz' "$pid"
	switch_off 2
	await has_files files 4
	stop_recorder TERM
	for file in files/*; do
		kjstack report "$file" | sed -n "s|^  Quality  *\(.*\)|kjstack: \1; wrote $file|p"
	done >stored
	check "each file's account is logged" diff stored <(grep '; wrote' "$recorder_log")
	off=$(seconds_off stored)
	check "they share out the time switched off ($off s)" holds "$off >= 1.98 && $off <= $longest"
	kjstack report files/* >table
	check "the last line is that of the files added up" \
		diff <(account_in table | grep -v ^warning) <(account_in <(tail -n 1 "$recorder_log"))
}

case_doctor_profile() {
	start_load split
	check "the doctor profiles a busy JVM" doctor_says 0 \
		'^ok +profile +[0-9]+ samples, (9[5-9]|100)\.[0-9]+% whole, 0 dropped' kjstack doctor "$pid"
	grep profile report | sed 's/^/# /'
	kill -STOP "$pid"
	check "and walks the threads of one that does not run" doctor_says 0 \
		'wall clock +[1-9][0-9]* samples, [0-9.]+% whole' kjstack doctor "$pid"
	check "but says that the interrupt's walk is not proved" has report '^note +profile +only 0 CPU'
	grep 'wall clock' report | sed 's/^/# /'
}
