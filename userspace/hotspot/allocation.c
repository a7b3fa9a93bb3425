// SPDX-License-Identifier: GPL-2.0
/*
 * From JDK 11 on, every collector's slow path ends in one of two functions that
 * tell JFR, whether or not JFR is running:
 *
 *   send_allocation_in_new_tlab(klass, object, tlab_bytes, object_bytes, thread)
 *   send_allocation_outside_tlab(klass, object, object_bytes, thread)
 *
 * Their symbols are local, so a stripped libjvm needs its debug file.
 */
#include "hotspot/allocation.h"

#include "hotspot/internal.h"
#include "isa/breakpoint.h"

#define PROLOGUE_BYTES 32
#define NEW_TLAB "_ZN11AllocTracer27send_allocation_in_new_tlabEP5Klass"
#define OUTSIDE_TLAB "_ZN11AllocTracer28send_allocation_outside_tlabEP5Klass"

/* How the types of the object and the thread are mangled. */
static const char *const signatures[][2] = {
	{ "PP12HeapWordImpl", "P10JavaThread" }, /* from JDK 17 */
	{ "PP12HeapWordImpl", "P6Thread" },	 /* from 13 */
	{ "P8HeapWord", "P6Thread" },
};

static uint64_t find_function(struct jvm *jvm, const char *prefix,
			      const char *sizes)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
		g_autofree char *name = g_strconcat(prefix, signatures[i][0],
						    sizes, signatures[i][1],
						    NULL);
		uint64_t addr;

		if (image_find_symbol(jvm->libjvm, name, &addr))
			return jvm->bias + addr;
	}
	return 0;
}

static void move_into_prologue(struct jvm *jvm, struct jstack_probe *site)
{
	uint64_t registers = 1ULL << site->class_register |
			     1ULL << site->size_register |
			     1ULL << site->buffer_register;
	uint8_t code[PROLOGUE_BYTES];

	if (memory_read(jvm->memory, site->addr, code, sizeof(code)))
		site->addr += breakpoint_offset(host_isa, code, sizeof(code),
						(uint32_t)registers);
}

static bool explain_absence(struct jvm *jvm, GError **error)
{
	unsigned int major = jvm_feature_release(jvm);
	pid_t pid = process_pid(jvm->process);
	uint64_t addr;

	/* Any libjvm with local symbols has this one. */
	if (major < 11 ||
	    image_find_symbol(jvm->libjvm,
			      "_ZN7Threads9create_vmEP14JavaVMInitArgsPb",
			      &addr))
		return fail(
			error,
			"-e alloc needs JDK 11 or later, built with JFR; JVM %d, of JDK %u, has no AllocTracer::send_allocation_in_new_tlab",
			pid, major);
	return fail(
		error,
		"-e alloc needs the symbols of libjvm, and those of JVM %d are stripped; install "
		"openjdk-%u-dbg (Debian, Ubuntu) or java-%u-openjdk-headless-debuginfo (Fedora, RHEL)",
		pid, major, major);
}

bool jvm_allocation_sites(struct jvm *jvm,
			  struct jstack_probe sites[ALLOCATION_SITES],
			  GError **error)
{
	const uint8_t *arguments = host_isa->arguments;
	int64_t has_tlabs;

	sites[0] = (struct jstack_probe){
		.addr = find_function(jvm, NEW_TLAB, "mm"),
		.class_register = arguments[0],
		.buffer_register = arguments[2],
		.size_register = arguments[3],
	};
	sites[1] = (struct jstack_probe){
		.addr = find_function(jvm, OUTSIDE_TLAB, "m"),
		.class_register = arguments[0],
		.buffer_register = JSTACK_NO_REGISTER,
		.size_register = arguments[2],
	};
	if (!sites[0].addr || !sites[1].addr)
		return explain_absence(jvm, error);
	if (jvm_flag(jvm, "UseTLAB", &has_tlabs) && !has_tlabs)
		return fail(
			error,
			"JVM %d runs with -XX:-UseTLAB, so -e alloc would trap at every object",
			process_pid(jvm->process));
	for (size_t i = 0; i < ALLOCATION_SITES; i++)
		move_into_prologue(jvm, &sites[i]);
	return true;
}
