# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The real programs that the tests profile in a guest.

program_jars=/usr/share/java/h2.jar:/usr/share/java/clojure-1.11.jar
program_jars+=:/usr/share/java/spec.alpha.jar:/usr/share/java/core.specs.alpha.jar

# Sets $javac_arguments, to compile the JDK's own java.util.concurrent.
prepare_javac() {
	local sources=/tmp/javac/sources package=java/util/concurrent
	mkdir -p $sources /tmp/javac/classes
	javac_arguments=(-nowarn -proc:none -d /tmp/javac/classes)
	if [[ -e $JAVA_HOME/lib/modules ]]; then
		package=java.base/$package
		javac_arguments+=(--patch-module "java.base=$sources/java.base")
	fi
	[[ -d $sources/$package ]] || unzip -q -d $sources "$JDK_SRC_ZIP" "$package/*" || return
	javac_arguments+=("$sources/$package"/*.java)
}

# program NAME SECONDS JVM_FLAG...: sets $command. Only Load heeds SECONDS.
# shellcheck disable=SC2034 # for the caller
program() {
	local name=$1 seconds=$2 flags=("${@:3}")
	case $name in
	javac) prepare_javac && command=(javac "${flags[@]/#/-J}" "${javac_arguments[@]}") ;;
	h2) command=(java "${flags[@]}" -cp "$CLASSPATH:$program_jars" Sql) ;;
	clojure)
		command=(java "${flags[@]}" -cp "$program_jars" clojure.main
			"$JSTACK_SRC/tests/jvm/workloads/words.clj")
		;;
	*) command=(java "${flags[@]}" Load "$name" "$seconds") ;;
	esac
}
