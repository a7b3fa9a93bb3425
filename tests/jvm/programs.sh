# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The real programs that the tests profile in a guest.

# jars NAME...: prints a class path. On the host, set JAR_DIR.
jars() {
	local IFS=: paths=("${@/#/${JAR_DIR:-/usr/share/java}/}")
	echo "${paths[*]/%/.jar}"
}

program_jars=$(jars h2 clojure-1.11 spec.alpha core.specs.alpha tomcat10-embed-core \
	tomcat10-annotations-api)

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
	tomcat | spike)
		command=(java "${flags[@]}" -cp
			"$CLASSPATH:$(jars h2 tomcat10-embed-core tomcat10-annotations-api)")
		if [[ $name == spike ]]; then command+=(Spike 1); else command+=(Shop); fi
		;;
	clojure)
		command=(java "${flags[@]}" -cp "$program_jars" clojure.main
			"$JSTACK_SRC/tests/jvm/workloads/words.clj")
		;;
	*) command=(java "${flags[@]}" Load "$name" "$seconds") ;;
	esac
}
