# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # cache.sh and run set the variables
# Guest user space: the libraries to build against, and a root disk for each JDK.

# sysroot ARCH: prints a directory for the compiler's --sysroot.
sysroot() {
	cached "sysroot-$1" sysroot_recipe "$1"
}

sysroot_recipe() {
	local link
	unpack_all "$host_suite" "$1" . busybox-static libc6-dev libdw-dev libelf-dev \
		libglib2.0-dev libiberty-dev libprotobuf-c-dev libzydis-dev zlib1g-dev
	find usr/lib -lname '/*' | while read -r link; do
		ln -sfnr ".$(readlink "$link")" "$link"
	done
}

# jdk_suite JDK: the oldest suite that has this JDK and runs what the host links.
jdk_suite() {
	case $1-$host_suite in
	17-bookworm) echo bookworm ;;
	21-* | 25-*) echo trixie ;;
	*) echo sid ;;
	esac
}

# Prints a directory whose usr/share holds the real programs that the tests profile.
java_programs() {
	cached java-programs java_programs_recipe
}

java_programs_recipe() {
	unpack bookworm "$host_arch" . libh2-java libclojure-java libcore-specs-alpha-clojure \
		libspec-alpha-clojure libtomcat10-embed-java libtomcat10-java liblucene8-java \
		groovy antlr libasm-java libcommons-cli-java scala scala-library scala-xml \
		scala-parser-combinators scala-asm
}

# root_disk JDK ARCH SUITE: prints a directory that holds root.img.
root_disk() {
	cached "root-jdk$1-$3-$2" root_recipe "$@" "$(sysroot "$2")" "$(java_programs)"
}

root_recipe() {
	local jdk=$1 arch=$2 suite=$3 sysroot=$4 programs=$5 home
	home=/usr/lib/jvm/java-$jdk-openjdk-$(debian_arch "$arch")
	# BusyBox's grep takes minutes over a profile.
	unpack_all "$suite" "$arch" root "openjdk-$jdk-jdk-headless" linux-perf bash grep \
		libdw1 libglib2.0-0 libprotobuf-c1 crun
	unpack "$suite" "$arch" root "openjdk-$jdk-source"
	cp -a "$programs/usr/share" root/usr
	[[ $suite != sid ]] ||
		unpack sid "$arch" root async-profiler-java libasync-profiler-{java,jni}
	# Zydis changes its soname from one suite to the next.
	cp -a "$sysroot/usr/lib/$arch-linux-gnu/"libZy*.so.* "root/usr/lib/$arch-linux-gnu"
	ln -s "$home" root/usr/lib/jvm/default-java
	ln -sr "root$home"/bin/* root/usr/bin
	ln -sr "$(find root/usr/lib/jvm -type f -name src.zip)" root/usr/lib/jvm/src.zip
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >root/etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >root/etc/group
	mkfs.ext4 -q -O ^has_journal,^metadata_csum,^orphan_file -d root root.img 16G
	rm -rf root
}
