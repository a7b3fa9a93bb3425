# SPDX-License-Identifier: GPL-2.0
# Reduces a dump, ours or Thread.dump_to_file's, to a line for each virtual
# thread: its id, its name, and the frames that both show.

function flush() {
	if (thread)
		print thread
	thread = ""
}

/^$/ { flush() }
/^#[0-9]+ "[^"]*" virtual/ { thread = $1 " " $2 }
/^"[^"]*" #[0-9]+ virtual [^:]*$/ { thread = $2 " " $1 }
/^   Mounted on/ { thread = thread " mounted" }

# The JDK hides lambdas, reflection, and how a thread starts and yields.
thread && /\(.*\)$/ && !/^[ \t]*(- |java.lang.Thread.State)/ {
	frame = /Native Method/ ? $(NF - 1) " " $NF : $NF
	sub(/^[a-z.]*\//, "", frame)
	if (frame ~ /^(Virtual|Stuck|java.util.concurrent)/ && $0 !~ /\$\$Lambda/)
		thread = thread " " frame
}

END { flush() }
