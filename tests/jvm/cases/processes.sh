# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016 # helpers.sh sets the variables; $ is in class names
# JVMs that are embedded, contained, or on their way out.

end_first_thread() {
	kill -USR1 "$1"
	await grep -q '^State:.Z' "/proc/$1/status"
}

case_leaderless() {
	local group=/sys/fs/cgroup/leaderless
	spawn leaderless "$(find "$JAVA_HOME/" -path '*/server/libjvm.so')"
	await_from "$pid" grep -q '^ready' "$pid.log"
	start_recorder -d 9999 -i 2ms -o collapsed -f across "$pid"
	end_first_thread "$pid"
	let_run "$pid" 3
	check "a recording outlasts the first thread" kill -0 "$recorder"
	stop_recorder
	check_some "and has the JVM's stacks" across 'Field\.forever'

	mkdir $group
	defer "await rmdir $group"
	echo "$pid" >$group/cgroup.procs
	check "list has it" has <(kjstack list) "^$pid +(1\.)?${jdk}[^ ]* +- +leaderless\$"
	check "in the cgroup of its live threads" has <(kjstack list --cgroup $group) "^$pid "
	collect profile 2000 'Field\.forever' "$pid"
	check_whole profile
	collect all 100 'Field\.forever' --all-jvms
	check_some "--all-jvms finds it" all "pid=$pid\];.*Field\.forever"
	kjstack -e wall -d 2 -t -o collapsed -f wall "$pid" 2>wall.log
	check_some "the wall clock sees its threads" wall 'Finalizer.*Object\.wait'
	check_none "but not the one that has exited" wall "tid=$pid\]"
	kjstack threads --mixed "$pid" >dump
	check "a dump has its stacks" has dump 'at Field\.forever\('
	check "with libjvm's names" has dump 'native VMThread::run'
	check "and not the thread that has exited" lacks dump "nid=($(printf %#x "$pid")|$pid) "
	check "types samples it" has <(kjstack types -d 2 "$pid" 2>&1) ' [1-9][0-9]* samples in Java'
	check "doctor finds its JVM" has <(kjstack doctor "$pid") 'JVM .*HotSpot [0-9]'
}

# Without the module, a walk starts from sp and pc alone.
case_attach_listener() {
	local dump
	start_java Scenes idle
	jcmd "$pid" VM.version >jcmd.log
	kjstack threads --mixed "$pid" >with
	unshare -m sh -c "mount -t tmpfs none /dev && exec kjstack threads --mixed $pid" >without
	for dump in with without; do
		sed -n '/^"Attach Listener"/,/^$/p' $dump >listener
		check "$dump the module, its stack is whole" has listener 'native thread_native_entry'
	done
}

# container_config ID COMMAND...: half a CPU and 400 MB, and every namespace but the users'.
container_config() {
	local arguments
	arguments=$(printf '"%s",' "${@:2}")
	cat <<-EOF
		{
		  "ociVersion": "1.0.0",
		  "root": { "path": "root" },
		  "process": {
		    "args": [ ${arguments%,} ], "cwd": "/", "env": [ "PATH=$PATH" ],
		    "user": { "uid": 65534, "gid": 65534 }, "noNewPrivileges": true
		  },
		  "mounts": [
		    { "destination": "/proc", "type": "proc", "source": "proc" },
		    { "destination": "/dev", "type": "tmpfs", "source": "tmpfs" },
		    { "destination": "/sys", "type": "sysfs", "source": "sysfs", "options": [ "ro" ] },
		    { "destination": "/sys/fs/cgroup", "type": "cgroup", "source": "cgroup" }
		  ],
		  "linux": {
		    "cgroupsPath": "/libpod-$1.scope",
		    "resources": {
		      "cpu": { "quota": 50000, "period": 100000 },
		      "memory": { "limit": 419430400 }
		    },
		    "namespaces": [ { "type": "pid" }, { "type": "mount" }, { "type": "network" },
		      { "type": "ipc" }, { "type": "uts" }, { "type": "cgroup" } ]
		  }
		}
	EOF
}

# The JDK is at a path that the host lacks. The layers are on several file systems.
mount_image() {
	mkdir -p layers root
	mount -t tmpfs layers layers
	defer "umount $PWD/layers"
	mkdir -p layers/{upper,work,application/opt}
	cp -r /jstack/classes layers/application/opt
	mount -t overlay -o "lowerdir=$PWD/layers/application:/,redirect_dir=on" \
		-o "upperdir=$PWD/layers/upper,workdir=$PWD/layers/work" image root
	defer "umount $PWD/root"
	mv "root$(realpath "$JAVA_HOME")" root/usr/lib/jvm/contained
}

case_crun() {
	local id=c0ffee012345 in_load=' pid=[0-9]+\];\[load tid=' container group jvm
	if [[ $JAVA_HOME == *-given ]]; then
		skip "the image is made of the guest's own disk"
		return
	fi
	container=$id$(printf %052d 0)
	group=/sys/fs/cgroup/libpod-$container.scope
	mount_image
	container_config "$container" /usr/lib/jvm/contained/bin/java -cp /opt/classes Load throw 9999 \
		>config.json
	defer "crun delete --force $container"
	spawn crun run --pid-file jvm.pid "$container"
	await_from "$pid" test -s jvm.pid
	jvm=$(<jvm.pid)
	await_from "$pid" has_thread "$jvm" load
	check "its memory is limited" has "$group/memory.max" '^419430400$'
	check "its libjvm is not at that path on the host" has "/proc/$jvm/maps" '/contained/.*libjvm'
	check "list has it, and its container" has <(kjstack list) "^$jvm .* $id +Load\$"
	collect profile 1500 "$in_load" -t --cgroup "$group"
	check_whole profile
	check_some "its libjvm has its names" profile 'Load\.fail;.*;JVM_FillInStackTrace'
	check_share "its Java frames have theirs" 0 0.1 profile '\[unknown\]' "$in_load" "$started"
	check "its CPU limit was at work" has "$group/cpu.stat" '^nr_throttled [1-9]'
	check "a dump has its stacks" has <(kjstack threads "$jvm") 'at java\.lang\.Thread\.join\('
}
