// SPDX-License-Identifier: GPL-2.0
/* Follows a JVM through its start, and builds the layout that a walk needs. */
#include "hotspot/jvm.h"

#include <string.h>

#include "hotspot/continuation.h"
#include "hotspot/heap.h"
#include "hotspot/metadata.h"
#include "hotspot/stubs.h"

/* HotSpot's own limits: ReservedCodeCacheSize and CodeCacheSegmentSize. */
#define MAX_CODE_HEAP_SIZE (1ULL << 31)
#define MIN_SEGMENT_SHIFT 4
#define MAX_SEGMENT_SHIFT 10

bool jvm_is_hotspot(struct image *image)
{
	uint64_t addr;

	return image_find_symbol(image, "gHotSpotVMStructs", &addr);
}

struct jvm *jvm_new(struct process *process, struct image *libjvm,
		    uint64_t bias)
{
	struct jvm *jvm = g_new0(struct jvm, 1);

	jvm->process = process;
	jvm->libjvm = image_ref(libjvm);
	jvm->bias = bias;
	jvm->memory = memory_new(process, MEMORY_SPARSE);
	return jvm;
}

void jvm_read_densely(struct jvm *jvm)
{
	memory_free(jvm->memory);
	jvm->memory = memory_new(jvm->process, MEMORY_DENSE);
}

void jvm_free(struct jvm *jvm)
{
	if (!jvm)
		return;
	g_clear_pointer(&jvm->heap, heap_free);
	g_clear_pointer(&jvm->stubs, stub_list_free);
	g_clear_pointer(&jvm->flags, g_hash_table_unref);
	g_clear_pointer(&jvm->structs, vm_structs_free);
	memory_free(jvm->memory);
	image_unref(jvm->libjvm);
	g_free(jvm);
}

/*
 * Only JNI_CreateJavaVM() sets these, so libjvm's static initialisers have
 * run. The Java heap is for a JVM that has none of the others, to be refused.
 */
static bool has_begun(struct jvm *jvm)
{
	return jvm_static(jvm, "CodeCache::_low_bound") ||
	       jvm_static(jvm, "StubRoutines::_call_stub_return_address") ||
	       jvm_static(jvm, "Universe::_collectedHeap");
}

/* Are vmStructs final? Only tables unchanged since the JVM began count. */
static bool load_structs(struct jvm *jvm)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		bool begun;

		if (!jvm->structs)
			jvm->structs = vm_structs_read(jvm->process,
						       jvm->libjvm, jvm->bias);
		if (!jvm->structs)
			return false;
		memory_forget(jvm->memory);
		begun = has_begun(jvm);
		if (vm_structs_are_current(jvm->structs, jvm->process))
			return begun;
		g_clear_pointer(&jvm->structs, vm_structs_free);
	}
	return false;
}

/* Skips a heap that is listed but not yet reserved. */
static void add_heap(struct jvm *jvm, uint64_t addr)
{
	const struct vm_fields *fields = &jvm->fields;
	struct jstack_hotspot *layout = &jvm->layout;
	uint64_t space = addr + fields->heap_memory;
	struct jstack_code_heap heap = {
		.start = jvm_field(jvm, space, fields->space_start),
		.end = jvm_field(jvm, space, fields->space_end),
		.segment_map = jvm_field(jvm, addr + fields->heap_segment_map,
					 fields->space_start),
		.segment_shift =
			jvm_field(jvm, addr, fields->heap_segment_shift),
	};
	size_t at;

	if (!heap.start || !heap.segment_map || heap.end <= heap.start ||
	    heap.end - heap.start > MAX_CODE_HEAP_SIZE ||
	    heap.segment_shift < MIN_SEGMENT_SHIFT ||
	    heap.segment_shift > MAX_SEGMENT_SHIFT)
		return;
	for (at = layout->nr_heaps++;
	     at && layout->heaps[at - 1].start > heap.start; at--)
		layout->heaps[at] = layout->heaps[at - 1];
	layout->heaps[at] = heap;
}

static void read_heaps(struct jvm *jvm)
{
	const struct vm_fields *fields = &jvm->fields;
	uint64_t count = 1, pointers = fields->only_heap;

	if (fields->heaps) {
		uint64_t array = jvm_word(jvm, fields->heaps);

		count = jvm_field(jvm, array, fields->growable_length);
		pointers = jvm_field(jvm, array, fields->growable_data);
	}
	jvm->layout.nr_heaps = 0;
	memset(jvm->layout.heaps, 0, sizeof(jvm->layout.heaps));
	for (size_t i = 0; i < MIN(count, JSTACK_MAX_CODE_HEAPS); i++)
		add_heap(jvm, jvm_word(jvm, pointers + 8 * i));
}

static void read_interpreter(struct jvm *jvm)
{
	uint64_t queue = jvm_word(jvm, jvm->fields.interpreter);
	uint64_t start = jvm_field(jvm, queue, jvm->fields.queue_buffer);
	/* Not the buffer's size: its unused tail is freed for other code. */
	uint64_t size = jvm_field(jvm, queue, jvm->fields.queue_end);

	if (start && size) {
		jvm->layout.interpreter_start = start;
		jvm->layout.interpreter_end = start + size;
	}
}

/*
 * Only Java code can initialize a class, and Thread is among the first (JDK 8+).
 * A second thread proves nothing: JDK 26 starts one to load an archived heap.
 */
static bool has_run_java(struct jvm *jvm)
{
	uint64_t thread = jvm_word(jvm, well_known_klass_slot(jvm, "Thread"));

	return thread && jvm_field(jvm, thread, jvm->fields.klass_state) ==
				 jvm->fields.state_initialized;
}

static void follow_start(struct jvm *jvm)
{
	struct jstack_hotspot *layout = &jvm->layout;
	bool running = has_run_java(jvm); /* first, as it vouches for all */

	memory_forget(jvm->memory);
	read_heaps(jvm);
	read_interpreter(jvm);
	layout->call_stub_return = jvm_word(jvm, jvm->fields.call_stub_return);

	if (!layout->nr_heaps)
		jvm->stage = JVM_LOADING;
	else if (running && layout->interpreter_start &&
		 layout->call_stub_return)
		jvm->stage = JVM_RUNNING;
	else
		jvm->stage = JVM_GENERATING;
}

bool jvm_refresh(struct jvm *jvm, bool *changed, GError **error)
{
	struct jstack_hotspot before = jvm->layout;
	enum jvm_stage stage_before = jvm->stage;

	*changed = false;
	if (jvm->stage == JVM_LOADING) {
		if (!load_structs(jvm))
			return true;
		if (!vm_fields_bind(jvm->structs, &jvm->fields, &jvm->layout,
				    error))
			return false;
	}
	memory_forget(jvm->memory);
	if (jvm->stage != JVM_RUNNING)
		follow_start(jvm);
	if (jvm->stage < stage_before) { /* it has exited */
		jvm->stage = stage_before;
		jvm->layout = before;
	}
	if (jvm->stage == JVM_RUNNING)
		continuation_refresh(jvm);

	*changed = jvm->stage != JVM_LOADING &&
		   (jvm->stage != stage_before ||
		    memcmp(&before, &jvm->layout, sizeof(before)) != 0);
	return true;
}

enum jvm_stage jvm_stage(const struct jvm *jvm)
{
	return jvm->stage;
}

const struct jstack_hotspot *jvm_layout(const struct jvm *jvm)
{
	return jvm->stage == JVM_LOADING ? NULL : &jvm->layout;
}

struct process *jvm_process(const struct jvm *jvm)
{
	return jvm->process;
}

const char *jvm_release(struct jvm *jvm)
{
	if (!jvm->release[0] && jvm->stage != JVM_LOADING) {
		memory_forget(jvm->memory);
		memory_text(jvm->memory,
			    jvm_static(jvm,
				       "Abstract_VM_Version::_s_vm_release"),
			    jvm->release, sizeof(jvm->release));
	}
	return jvm->release[0] ? jvm->release : NULL;
}

unsigned int jvm_feature_release(struct jvm *jvm)
{
	/* JDK 8, which alone has one code heap, calls its HotSpot 25. */
	if (jvm->fields.only_heap)
		return 8;
	return (uint32_t)jvm_static(jvm,
				    "Abstract_VM_Version::_vm_major_version");
}
