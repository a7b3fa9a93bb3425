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
	edit-library "$libjvm" renumber >id
	edit-library "$libjvm" strip
	start_load throw
	collect profile 6000 "$on_load" -t "$pid"
	check_whole profile
	check_some "a nameless function goes by its library" profile 'Load\.fail;.*;libjvm\.so[; ]'
	check_none "it is really stripped" profile 'java_lang_Throwable::'
}

# The debug file is only in the JVM's own mount namespace, as in a container's image.
case_debug_file() {
	local id debug=/usr/lib/debug
	copy_jdk
	id=$(edit-library "$libjvm" renumber)
	mkdir -p $debug "debug/.build-id/${id:0:2}"
	cp "$libjvm" "debug/.build-id/${id:0:2}/${id:2}.debug"
	edit-library "$libjvm" strip
	spawn unshare -m sh -c "mount -o bind debug $debug && exec java Load throw 9999"
	await_from "$pid" has_thread "$pid" load
	collect profile 200 'Load\.fail' "$pid"
	check_some "a debug file names a stripped libjvm's functions" profile \
		'Load\.fail;.*;java_lang_Throwable::fill_in_stack_trace'
}

# Debian has no JDK built for musl, so its own runs on musl's loader and libc: jni/musl.c.
case_musl() {
	local libc=/jstack/lib/ld-musl-$arch.so.1 home=/usr/lib/jvm/copy path
	if [[ ! -e $libc ]] || ((jdk != 17)); then
		skip "it takes JDK 17, and the host's musl"
		return
	fi
	copy_jdk
	# The launcher finds the JDK by its executable. glibc's loader is needed by name only.
	cp "$libc" $home/bin/musl
	cp /jstack/lib/libmusl.so "$(basename /lib/*/ld-linux-*)"
	path=$PWD:$home/lib/server:$home/lib:/usr/lib/$arch-linux-gnu
	spawn $home/bin/musl --library-path "$path" --preload /jstack/lib/libmusl.so \
		$home/bin/java -XX:+UseG1GC Load native 9999
	await_from "$pid" has_thread "$pid" load
	check "the JVM has no glibc" lacks "/proc/$pid/maps" '/libc\.so\.6'
	check "kjstack list has it" has <(kjstack list) "^$pid +17[^ ]* +- +Load\$"
	collect profile 4000 "$on_load" -t -l "$pid"
	check_whole profile
	check_some "a sample in musl has its Java callers" profile 'Load\.drive;.*Deflater.*;musl[^;]*[; ]'
	kjstack threads "$pid" >dump
	check "a waiting thread has its stack" has dump 'at java\.lang\.Thread\.join\('
	kjstack -e wall -d 2 -t -o collapsed -f wall "$pid" 2>wall.log
	check_some "so it has by the wall clock" wall '^\[main .*Load\.main;java/lang/Thread\.join;'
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

# Each read of such a file gives at most one message's worth.
case_network_mount() {
	mkdir host
	mount -t 9p -o trans=virtio,msize=65536,cache=mmap scratch host
	defer "umount $PWD/host"
	copy_jdk
	dd if="$libjvm" of=host/libjvm.so bs=1M 2>/dev/null
	mount -o bind host/libjvm.so "$libjvm"
	defer "umount $libjvm"
	start_load throw
	collect profile 3000 "$on_load" -t "$pid"
	check_whole profile
	check_some "a libjvm on 9p has its names" profile \
		'Load\.fail;.*;java_lang_Throwable::fill_in_stack_trace'
	check "and all of it could be read" lacks profile.log 'cannot read'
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
