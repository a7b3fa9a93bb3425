// SPDX-License-Identifier: GPL-2.0
/*
 * Stored profiles hold only names and Java's thread states, and a thread in a
 * socket read is RUNNABLE. So this goes by lists of how names begin, each a
 * string of words. A dot matches a slash, and '_' a space.
 */
#include "formats/activity.h"

#include <string.h>

static const char jdk[] =
	"java/ javax/ jdk/ sun/ com/sun/crypto/ com/sun/jmx/ com/sun/jndi/ "
	"com/sun/management/ com/sun/net/ com/sun/org/ com/sun/proxy/";

static const char libraries[] =
	"akka/ ch/qos/ clojure/ com/fasterxml/ com/google/ com/mysql/ com/sun/xml/ "
	"com/zaxxer/ groovy/ io/grpc/ io/micrometer/ io/netty/ io/quarkus/ "
	"io/undertow/ io/vertx/ jakarta/ kotlin/ kotlinx/ okhttp3/ okio/ oracle/ "
	"org/apache/ org/codehaus/ org/eclipse/ org/glassfish/ org/h2/ "
	"org/hibernate/ org/jboss/ org/postgresql/ org/slf4j/ org/springframework/ "
	"reactor/ scala/";

/* What a name says of a stack that holds it. */
enum clue {
	CLUE_COLLECTOR,
	CLUE_JIT,
	CLUE_BLOCKS, /* a native function that waits for another thread or a time */
	CLUE_SLEEP,
	CLUE_LOCK,
	CLUE_IO,
	CLUE_LISTENS, /* for a connection, or on a selector */
	CLUE_NO_WORK,
	CLUES
};

/* A stripped libjvm has no names, but its threads have (JDK 9+). */
static const char *const clues[CLUES] = {
	[CLUE_COLLECTOR] =
		"WorkerThread::run GangWorker:: GCTaskThread::run ConcurrentGCThread::run "
		"VM_G1 VM_GenCollect VM_Parallel VM_Serial VM_Shenandoah VM_Z "
		"GC_Thread G1_ ZDirector ZDriver ZWorker XWorker Shenandoah_",
	[CLUE_JIT] =
		"CompileBroker::compiler_thread_loop C1_Compiler C2_Compiler JVMCI",
	[CLUE_BLOCKS] =
		"pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait "
		"__pthread_cond_wait ___pthread_cond __futex_abstimed_wait sem_wait "
		"sem_timedwait __new_sem_wait pthread_join __pthread_clockjoin "
		"clock_nanosleep __clock_nanosleep nanosleep PosixSemaphore::wait "
		"jdk/internal/misc/Unsafe.park sun/misc/Unsafe.park java/lang/Object.wait "
		"java/lang/ref/Reference.waitFor java/lang/ProcessHandleImpl.waitFor",
	[CLUE_SLEEP] =
		"java/lang/Thread.sleep java/lang/VirtualThread.sleep clock_nanosleep "
		"__clock_nanosleep nanosleep",
	[CLUE_LOCK] =
		"java/util/concurrent/locks/Reentrant java/util/concurrent/locks/StampedLock "
		"java/util/concurrent/Semaphore",
	[CLUE_IO] =
		"sun/nio/ch/Net.poll sun/nio/ch/Net.connect0 sun/nio/ch/SocketDispatcher.read0 "
		"sun/nio/ch/SocketDispatcher.write0 sun/nio/ch/FileDispatcherImpl.read0 "
		"sun/nio/ch/FileDispatcherImpl.force0 sun/nio/ch/UnixFileDispatcherImpl.force0 "
		"sun/nio/ch/DatagramChannelImpl.receive0 java/net/SocketInputStream.socketRead0 "
		"java/net/SocketOutputStream.socketWrite0 java/net/PlainSocketImpl.socketConnect "
		"java/net/Inet4AddressImpl.lookup java/net/Inet6AddressImpl.lookup "
		"java/io/FileInputStream.readBytes java/io/FileDescriptor.sync",
	[CLUE_LISTENS] =
		"sun/nio/ch/EPoll.wait sun/nio/ch/EPollArrayWrapper.epollWait "
		"sun/nio/ch/Net.accept sun/nio/ch/ServerSocketChannelImpl.accept "
		"java/net/ServerSocket.accept io/netty/channel/epoll/Native.epollWait "
		"sun/nio/fs/LinuxWatchService.poll",
	[CLUE_NO_WORK] =
		"java/util/concurrent/ThreadPoolExecutor.getTask "
		"java/util/concurrent/ForkJoinPool.awaitWork "
		"java/util/concurrent/DelayScheduler.loop java/util/TimerThread.mainLoop "
		"java/lang/ref/ReferenceQueue.remove java/lang/ref/Reference.waitFor "
		"java/lang/ref/Reference.tryHandlePending java/lang/VirtualThread.unblock "
		"org/apache/tomcat/util/threads/ThreadPoolExecutor.getTask "
		"org/apache/catalina/core/StandardServer.await "
		"org/eclipse/jetty/util/thread/QueuedThreadPool$Runner.idleJobPoll "
		"org/eclipse/jetty/util/thread/ReservedThreadExecutor$ReservedThread.",
};

struct judged_symbol {
	uint8_t owner;
	uint8_t clues; /* a bit for each */
};

G_STATIC_ASSERT(CLUES <= 8);

struct judge {
	const struct profile *profile;
	bool is_wall_clock;
	struct judged_symbol *symbols;
};

static char plain(char letter)
{
	return letter == '.' ? '/' : letter == ' ' ? '_' : letter;
}

static bool begins_with(const char *name, const char *start, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (plain(name[i]) != plain(start[i]))
			return false;
	return true;
}

static bool is_listed(const char *name, const char *list)
{
	for (size_t length; *list; list += length + !!list[length]) {
		length = strcspn(list, " ");
		if (begins_with(name, list, length))
			return true;
	}
	return false;
}

/* "com.shop", "com/shop/" and "com.shop.*" are one package, and not com.shopping. */
static bool is_in_package(const char *name, const char *package)
{
	size_t length = strlen(package);

	while (length && strchr("./*", package[length - 1]))
		length--;
	return begins_with(name, package, length) &&
	       (!length || strchr("./$", name[length]));
}

static enum owner owner_of(const struct symbol *symbol, char *const *packages)
{
	if (!symbol_is_java(symbol))
		return OWNER_NONE;
	for (char *const *package = packages; package && *package; package++)
		if (is_in_package(symbol->name, *package))
			return OWNER_PROGRAM;
	if (is_listed(symbol->name, jdk))
		return OWNER_JDK;
	return packages || is_listed(symbol->name, libraries) ? OWNER_LIBRARY :
								OWNER_PROGRAM;
}

static uint8_t clues_in(const char *name)
{
	uint8_t found = 0;

	for (enum clue clue = 0; name && clue < CLUES; clue++)
		found |= is_listed(name, clues[clue]) << clue;
	return found;
}

struct judge *judge_new(const struct profile *profile, char *const *packages,
			bool is_wall_clock)
{
	struct judge *judge = g_new(struct judge, 1);

	*judge = (struct judge){ profile, is_wall_clock,
				 g_new(struct judged_symbol,
				       profile_n_symbols(profile)) };
	for (uint32_t id = 0; id < profile_n_symbols(profile); id++) {
		const struct symbol *symbol = profile_symbol_at(profile, id);

		judge->symbols[id].owner = owner_of(symbol, packages);
		judge->symbols[id].clues = clues_in(symbol->name);
	}
	return judge;
}

void judge_free(struct judge *judge)
{
	g_free(judge->symbols);
	g_free(judge);
}

guint judge_nearest(const struct judge *judge, const GArray *frames,
		    enum owner owner)
{
	guint index = 0;

	while (index < frames->len &&
	       judge->symbols[g_array_index(frames, uint32_t, index)].owner <
		       owner)
		index++;
	return index;
}

/* Of the frames from the innermost up to @last. */
static unsigned int clues_up_to(const struct judge *judge, const GArray *frames,
				guint last)
{
	unsigned int found = 0;

	for (guint i = 0; i <= last && i < frames->len; i++)
		found |=
			judge->symbols[g_array_index(frames, uint32_t, i)].clues;
	return found;
}

static bool is_cut_short(const struct judge *judge, const GArray *frames)
{
	return frames->len &&
	       profile_symbol_at(judge->profile, g_array_index(frames, uint32_t,
							       frames->len - 1))
			       ->kind == SYMBOL_MARKER;
}

#define HAS(found, clue) ((found)&1 << CLUE_##clue)

/* ACTIVITY_UNKNOWN if it was not waiting. */
static enum activity judge_wait(const struct judge *judge, const GArray *frames,
				const char *state)
{
	guint java = judge_nearest(judge, frames, OWNER_JDK);
	guint program = judge_nearest(judge, frames, OWNER_PROGRAM);
	unsigned int inner = clues_up_to(judge, frames, java);
	unsigned int outer = clues_up_to(judge, frames, program);
	bool says_so = state && strcmp(state, "RUNNABLE") != 0;

	if (!says_so && !HAS(inner, BLOCKS) && !HAS(inner, SLEEP) &&
	    !HAS(inner, IO) && !HAS(inner, LISTENS))
		return ACTIVITY_UNKNOWN;
	if (!g_strcmp0(state, "BLOCKED"))
		return ACTIVITY_MONITOR;
	/* A broken stack may have lost its Java frames. */
	if ((java == frames->len && !is_cut_short(judge, frames)) ||
	    HAS(outer, NO_WORK))
		return ACTIVITY_IDLE;
	if (HAS(outer, LISTENS))
		return program == frames->len ? ACTIVITY_IDLE : ACTIVITY_IO;
	if (HAS(outer, IO))
		return ACTIVITY_IO;
	if (HAS(outer, SLEEP))
		return ACTIVITY_SLEEP;
	return HAS(outer, LOCK) ? ACTIVITY_LOCK : ACTIVITY_WAIT;
}

static enum activity judge_by_innermost(const struct judge *judge,
					const GArray *frames)
{
	for (guint i = 0; i < frames->len; i++) {
		const struct symbol *symbol = profile_symbol_at(
			judge->profile, g_array_index(frames, uint32_t, i));

		if (symbol_is_java(symbol) || symbol->kind == SYMBOL_STUB)
			return ACTIVITY_JAVA;
		if (symbol->kind == SYMBOL_KERNEL)
			return ACTIVITY_KERNEL;
		if (symbol->kind == SYMBOL_NATIVE)
			return ACTIVITY_NATIVE;
		if (symbol->kind == SYMBOL_MARKER)
			break;
	}
	return ACTIVITY_UNKNOWN;
}

enum activity judge_activity(const struct judge *judge, uint32_t stack,
			     const GArray *frames)
{
	const struct origin *origin = profile_origin_at(
		judge->profile, profile_origin_of(judge->profile, stack));
	enum activity wait = judge->is_wall_clock ?
				     judge_wait(judge, frames, origin->state) :
				     ACTIVITY_UNKNOWN;
	unsigned int found;

	if (wait != ACTIVITY_UNKNOWN)
		return wait;
	if (judge_nearest(judge, frames, OWNER_JDK) < frames->len)
		return judge_by_innermost(judge, frames);
	found = clues_up_to(judge, frames, frames->len) |
		clues_in(origin->thread);
	if (HAS(found, COLLECTOR))
		return ACTIVITY_COLLECTOR;
	return HAS(found, JIT) ? ACTIVITY_JIT :
				 judge_by_innermost(judge, frames);
}
