# SPDX-License-Identifier: GPL-2.0
# Reduces a thread dump, the JDK's or ours, to what both say of the threads
# named t-*: header, state, frames and locks, and who is deadlocked with whom.
# With -v addresses=0 it leaves out the addresses of objects.

/^"t-[^"]*" #/ {
	thread = $1
	line = $1 " " $2
	for (i = 3; i <= NF; i++)
		if ($i ~ /^(\[[0-9]+\]|daemon$|prio=|tid=|nid=)/)
			line = line " " $i
	print thread, line
	next
}

/^"t-[^"]*":$/ { waiter = $1 }
/^  waiting (to lock monitor|for ownable)/ { awaited = $2 " " $NF }
/^  which is held by/ { print "deadlock", waiter, awaited, $NF }
/^Found [0-9]+ deadlock/ { print "deadlock", $0 }

/^$/ { thread = "" }

# JDK 11 says this of a thread that has not been notified; the others do not.
/Thread.State:/ { blocked = $2 == "BLOCKED" }
!blocked { sub(/waiting to re-lock in wait\(\)/, "locked") }

# The JDK also says that such a thread has locked the monitor. JDK 8 has no line
# for the wait, and 11 has it under another frame.
thread ~ /t-(notified|expired)/ && (FILENAME == "theirs" && /- locked/ || release <= 11 && /re-lock/) { next }

# The JDK does not name owners, and finds the object of wait() only in some frames.
thread && !/- (owned by|waiting on)/ {
	sub(/\([a-z.]*@[^\/]*\//, "(") # the module
	sub(/\$\$Lambda[$\/][$\/0-9a-fx]*/, "$$Lambda")
	if (!addresses)
		sub(/<0x[0-9a-f]*>/, "<>")
	print thread, $0
}
