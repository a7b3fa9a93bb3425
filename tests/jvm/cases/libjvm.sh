# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # helpers.sh sets the variables
# A libjvm that is not as Debian installed it.

# Puts a JDK with a libjvm of its own first on the PATH, and sets $libjvm.
copy_jdk() {
	local home=/usr/lib/jvm/copy
	defer "rm -rf $home"
	cp -al "$(realpath "$JAVA_HOME")" $home
	libjvm=$(find $home -path '*/server/libjvm.so')
	cp "$libjvm" "$libjvm.new"
	mv "$libjvm.new" "$libjvm"
	PATH=$home/bin:$PATH
}

case_stripped() {
	copy_jdk
	edit-library "$libjvm" strip
	start_load throw
	collect profile 6000 "$on_load" -t "$pid"
	check_whole profile
	check_some "a nameless function goes by its library" profile 'Load\.fail;.*;libjvm\.so[; ]'
	check_none "it is really stripped" profile 'java_lang_Throwable::'
}

case_deleted() {
	copy_jdk
	start_load throw
	rm "$libjvm"
	cp /jstack/lib/libplain.so "$libjvm"
	check "an upgrade has replaced libjvm" has "/proc/$pid/maps" 'libjvm\.so \(deleted\)'
	collect profile 6000 "$on_load" -t "$pid"
	check_whole profile
	check_some "its functions have their names" profile 'Load\.fail;.*;JVM_FillInStackTrace'
	check "kjstack list has it" has <(kjstack list) "^$pid .* Load\$"
}

case_unknown_layout() {
	local message='layout is unknown.*JavaFrameAnchor::_last_Java_sp.*; use '
	copy_jdk
	edit-library "$libjvm" garble _last_Java_sp
	start_java Scenes idle
	check_refusal "the refusal names the missing field" "$message" \
		kjstack -d 1 -f out/profile.html "$pid"
	check "so it does for a launched JVM" fails_saying "$message" \
		kjstack -o collapsed -- java Load split 3
}
