# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# Stacks on which profilers go wrong.

case_recursion() {
	local depth in_spin=';Scenes\.spin[; ]'
	start_java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Scenes::descend Scenes recursion
	collect shallow 400 "$in_spin" -i 5ms -t "$pid"
	collect deep 400 "$in_spin" -i 5ms -t -j 8192 "$pid"
	depths <(stacks shallow "$in_spin") Scenes.descend >default
	depths <(stacks deep "$in_spin") Scenes.descend >raised
	for depth in 100 1000; do
		check_share "$depth frames are exact" 100 100 default "[0-9]\];depth=$depth " "depth-$depth "
	done
	for depth in 3000 10000; do
		check_share "$depth frames are truncated" 100 100 default '\[truncated\]' "depth-$depth "
	done
	check_share "-j 8192 has 3000 exact" 100 100 raised '[0-9]\];depth=3000 ' 'depth-3000 '
	check_share "-j 8192 truncates 10000" 100 100 raised '\[truncated\]' 'depth-10000 '
}

in_jni='Scenes\.main;Scenes\.jni;Scenes\.nativeSpin;'
jni_frames='Java_Scenes_nativeSpin;spin_outer;spin_inner'

# profile_library NAME JVM_FLAG...
profile_library() {
	touch go
	start_java "${@:2}" Scenes jni "/jstack/lib/lib$1.so"
	await_from "$pid" grep -q loaded "$pid.log"
	collect profile 2000 spin_inner "$pid"
	check_whole profile
}

case_jni_bare() {
	profile_library bare
	check_share "with no unwind data, the walk resumes at the Java caller" 99.9 100 profile \
		"^$in_jni(\[gap:native\];|(Java_Scenes_nativeSpin;|\[gap:native\];)spin_outer;)spin_inner" \
		spin_inner
	check_none "there are no junk frames" profile 'never_a_caller|decoy|\[unknown\]' spin_inner
}

case_jni_signed() {
	local flags=()
	[[ $arch == aarch64 ]] || { skip "only aarch64 signs return addresses" && return; }
	check "the CPU signs" has /proc/cpuinfo paca
	((jdk < 21)) || flags=(-XX:UseBranchProtection=pac-ret)
	profile_library signed "${flags[@]}"
	check_share "every frame is there" 99.9 100 profile "^$in_jni$jni_frames" spin_inner
}

case_stub_hints() {
	[[ $arch == aarch64 ]] || { skip "only aarch64 has hints" && return; }
	check "where a stub has lost its rules, its hint gives true stacks" \
		env STEP_LIMITS='--native-depth 2 --repeats 2' "$JSTACK_SRC/tests/step/run" hints
}

# Until the reader hears of a library, a walk through it resumes at the Java caller.
case_late_library() {
	local unwound="^$in_jni$jni_frames"
	start_java Scenes jni /jstack/lib/libplain.so
	start_recorder --loop 1s -i 2ms -o collapsed -f 'part-%t' "$pid"
	touch go
	await_from "$pid" grep -q loaded "$pid.log"
	let_run "$pid" 8
	stop_recorder
	cat part-* >profile
	grep -cE "$unwound" part-* | awk -F : 'seen { print $1 } $2 { seen = 1 }' | xargs -r cat >later
	check_share "a library loaded meanwhile is soon described" 95 100 profile "$unwound" \
		'spin_inner|broken:starting'
	check_share "from then on it is named and unwound" 99.9 100 later "$unwound" spin_inner
	check_none "until then its callers are a gap" profile spin_inner "$started" "!$unwound" \
		"!^$in_jni\[gap:native\];spin_inner"
	check_whole profile
}

case_foreign() {
	((jdk >= 21)) || { skip "foreign calls came with JDK 21" && return; }
	start_java -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Scenes::compare \
		Scenes foreign
	let_run "$pid" 5
	collect profile 6000 'Scenes\.foreign' -t --bci -g "$pid"
	check_whole profile
	check_share "an upcall is under libc and its Java caller" 100 100 profile \
		'^[^;]*;Scenes\.main.*;Scenes\.foreign.*qsort.*;upcall_stub.*;Scenes\.compare' \
		'Scenes\.compare' "!$broken"
	check_edges profile
}

case_deoptimization() {
	start_java -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=500 -XX:CompileCommand=quiet \
		-XX:CompileCommand=dontinline,Scenes::flip Scenes deopt
	collect profile 1500 'Deoptimization::' -t --bci -g "$pid"
	check_whole profile '^\[main '
	check_share "a frame being replaced still has its logical callers" 99.9 100 profile \
		'^[^;]*;Scenes\.main[^;]*;Scenes\.deopt[^;]*;Scenes\.ping' \
		'Deoptimization::(unpack_frames|fetch_unroll_info)' '!java/lang/invoke'
	check_edges profile
}

start_inlining() {
	start_java -Xbatch -XX:-TieredCompilation -XX:+UseSerialGC -XX:CompileCommand=quiet \
		'-XX:CompileCommand=inline,Scenes::leafOf*' -XX:CompileCommand=dontinline,Scenes::first \
		-XX:CompileCommand=dontinline,Scenes::second "$short_loops" "$@" Scenes inlining
}

line_of() {
	grep -n "the line of $1\$" "$JSTACK_SRC/tests/jvm/workloads/Scenes.java" | cut -d : -f 1
}

case_inlining_exact() {
	local leaf
	start_inlining "${exact_inlining[@]}"
	collect profile 3000 'Scenes\.inlining' -a --lines "$pid"
	check_share "a leaf has its three parts" 46 54 profile 'first[^;]*;Scenes\.leafOfThree[:0-9]*_\[i\]'
	check_share "a leaf has its two parts" 29.3 37.3 profile 'second[^;]*;Scenes\.leafOfTwo[:0-9]*_\[i\]'
	check_share "a leaf has its one part" 12.7 20.7 profile 'first[^;]*;Scenes\.leafOfOne[:0-9]*_\[i\]'
	for leaf in leafOfThree leafOfOne; do
		check_share "--lines has the line that calls $leaf" 100 100 profile \
			"Scenes\.first:$(line_of $leaf)_\[j\];" "$leaf"
	done
	check "there is no notice" lacks profile.log DebugNonSafepoints
}

case_inlining_approximate() {
	start_inlining
	kjstack -d 5 -i 1ms -f profile.html "$pid" 2>html.log
	kjstack -d 5 -i 1ms "$pid" >table 2>table.log
	check "the summary names the flag" has table.log 'approximate.*-XX:\+DebugNonSafepoints'
	check "so does the flame graph" has profile.html DebugNonSafepoints
	awk '/^Hottest by self/ { row = NR + 2 } row && NR >= row && NR < row + 2 { print $NF }' table |
		xargs >ranking
	check "the table ranks the physical methods" has ranking '^Scenes\.first Scenes\.second$'
}

old_code_percent() {
	sed -n 's/.* \([0-9.]*\)% of samples were in code compiled before.*/\1/p' "$1" | tail -n 1
}

case_exact_inlining_launched() {
	kjstack --exact-inlining -i 2ms -o collapsed -f launched -- \
		sh -c "java -XX:+UseSerialGC $short_loops Load split 12 >out 2>&1; true" 2>launched.log
	check_split launched 'Load\.drive'
	check "the command's output is its own" lacks out '^[^s]'
	check "hardly any code is older than the flag" holds "$(old_code_percent launched.log) < 2"
	check "there is no other notice" lacks launched.log DebugNonSafepoints
}

case_exact_inlining_attached() {
	mkfifo go
	start_java -XX:+UseSerialGC "$short_loops" Field splitLater
	kjstack -d 1 -o collapsed "$pid" >plain 2>plain.log
	check "a plain recording names the flag once" holds "$(grep -c -- --exact-inlining plain.log) == 1"
	check "and does not set it" has <(kjstack doctor "$pid") 'inlining +approximate'
	start_recorder --exact-inlining -i 1ms -o collapsed -f attached "$pid"
	echo >go
	let_run "$pid" 20
	stop_recorder
	check_split attached 'Load\.drive'
	kjstack -d 2 -o collapsed "$pid" >later 2>later.log
	check "a later recording finds that code exact" holds "$(old_code_percent later.log) < 2"
	kill "$pid"

	start_load split -XX:-UseG1GC -XX:+UseSerialGC
	let_run "$pid" 4
	kjstack --exact-inlining -d 2 "$pid" >table 2>late.log
	check "code that was compiled already is reported" holds "$(old_code_percent late.log) > 80"
	check "and the table says so" has table 'Inlining is approximate'
}
