# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # helpers.sh sets the variables; $ is in class names
# Names: the same in each run, never another method's, and only ever text.

# lambda_frames [ARGUMENT]
lambda_frames() {
	start_java Scenes lambda "$@"
	collect profile 100 'Scenes\.spin' "$pid"
	kill -9 "$pid"
	grep -oE 'Scenes\.lambda;.*;Scenes\.spin' profile | sort -u >"frames$#"
}

case_lambdas() {
	lambda_frames
	lambda_frames after-another
	check "a lambda has its class and its body" has frames0 ';Scenes\$\$Lambda[^;]*\.run;Scenes\.lambda\$'
	check "they have the same names in another run" diff frames0 frames1
}

# Sets each of Copies' stacks against the digit of its caller.
check_copies() {
	local digit copy
	for digit in 0 1 2; do
		copy="Copies\\\$Copy([0-9]+$digit)"
		check_share "what via$digit calls has its own name, or none" 100 100 profile \
			"via$digit;($copy\.run|\[unknown\])(;Copies\\\$Copy[0-9]+$digit\.work[0-9]+$digit|;\[unknown\])?(;Copies\.consume)?( |;[^C]|;C[^o]|;Co[^p])" \
			"via$digit;(.*;)?Copies\\\$Copy"
	done
	check "class and method are of the same copy" is_one_copy_a_stack
	check_whole profile
}

is_one_copy_a_stack() {
	awk '{
		first = ""
		for (rest = $0; match(rest, /(Copy|work)[0-9]+/); rest = substr(rest, RSTART + RLENGTH)) {
			number = substr(rest, RSTART + 4, RLENGTH - 4)
			if (first != "" && number != first) { print; mixed = 1 }
			first = number
		}
	} END { exit mixed }' profile
}

case_class_churn() {
	start_java -XX:+UseSerialGC -Xmx32m -Xbatch -XX:ReservedCodeCacheSize=3m -verbose:class \
		Copies unload
	collect profile 4000 'Copies\$Copy' "$pid"
	check "classes were unloaded" has "$pid.log" '[Uu]nloading class Copies'
	check "many copies were seen" holds "$(grep -oE 'Copy[0-9]+' profile | sort -u | wc -l) >= 30"
	check_copies
}

case_redefinition() {
	printf 'Premain-Class: Copies\nCan-Redefine-Classes: true\n' >manifest
	jar cfm agent.jar manifest
	start_java -XX:+UseSerialGC -Xmx32m -javaagent:agent.jar Copies redefine
	collect profile 3000 'Copies\$Copy' "$pid"
	check_some "classes were redefined" profile 'redefineClasses|RedefineClasses'
	check_copies
}

case_hostile_names() {
	local method='Copies\$<script>\\x1bx\.中𐐀\\x0a' file
	local thread='^\[线\\x3b</script>\\x0a😀 tid=[0-9]+\];java/lang/Thread\.run;'
	start_java Copies hostile
	collect collapsed 200 'Copies\$<' -t "$pid"
	kjstack -d 3 -i 2ms -t -f profile.pb.gz "$pid" 2>pprof.log
	kjstack report -t -o collapsed profile.pb.gz >pprof 2>>pprof.log
	for file in collapsed pprof; do
		check_some "$file: a long thread name is whole" $file \
			'^\[a thread name of well over fifteen bytes tid='
		check_some "$file: a hostile thread name is one frame" $file "$thread"
		check_some "$file: a hostile method name is one frame" $file ";${method}[; ]"
		check "$file: each line is a stack and a count" lacks $file '(^|[^0-9])$'
	done
	kjstack -d 2 -i 2ms "$pid" >table 2>table.log
	check "the table has it" has table " $method\$"
	check "and no escape character" lacks table $'\033'
	kjstack -d 2 -i 2ms -t -f profile.html "$pid" 2>html.log
	check "the flame graph has it" has profile.html '中𐐀'
	check "but not as markup" lacks profile.html 'Copies\$<|线;<'
}

case_pid_reuse() {
	local old
	start_load split
	old=$pid
	spawn sleep 9999
	start_recorder -d 9999 -i 2ms -o collapsed -f profile "$old" "$pid"
	let_run "$old" 3
	# The reader finds the new process in place, and has not seen the old one go.
	kill -STOP "$recorder"
	kill -9 "$old"
	wait "$old" 2>/dev/null || true
	echo $((old - 1)) >/proc/sys/kernel/ns_last_pid
	start_busy
	check "a new process has the JVM's pid" holds "$pid == $old"
	kill -CONT "$recorder"
	let_run "$pid" 2
	stop_recorder
	check_some "the JVM's profile so far is kept" profile "pid=$old\];.*Load\.sixty"
	check_none "nothing comes from the new process" profile '^\[dd |read_zero'
}

case_renamed_threads() {
	local mode event
	for mode in rename renameFast; do
		start_java '-XX:CompileCommand=dontinline,Field::*' Field $mode
		for event in cpu wall; do
			kjstack -e $event -d 4 -i 5ms -t -o collapsed -f $mode.$event "$pid" 2>$mode.log
			check_none "$mode, $event: no task is under the other's name" $mode.$event \
				'^\[[^;]*-(A .*(task|quick)B|B .*(task|quick)A)'
			check_some "$mode, $event: they have the part that the names share" $mode.$event \
				'^\[request-handler-task- .*(task|quick)A'
		done
		kill "$pid"
	done
	check_share "a short name is exact, however fast it changes" 100 100 renameFast.cpu \
		'^\[short-A ' '^\[short.*quickA'
}
