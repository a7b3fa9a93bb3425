// SPDX-License-Identifier: GPL-2.0
/*
 * The JDK's tools find fields by name, but async-profiler's converter knows them
 * by place. So the JDK's types have its fields in its order, and ours come last.
 */
#include "formats/jfr_types.h"

#include <stdbool.h>
#include <string.h>

#include "util/byte_set.h"
#include "util/text.h"

#define MAX_FIELDS 11

struct field {
	const char *name;
	enum jfr_type_id type;
	const char *label;
	enum jfr_type_id content; /* an annotation, or 0 */
	const char *unit;
	bool is_array;
};

struct type {
	const char *name;
	const char *label;
	struct field fields[MAX_FIELDS];
	const char *category; /* of an event */
};

#define SPAN(name, label)                                    \
	{                                                    \
		name, JFR_LONG, label, JFR_TIMESPAN, "TICKS" \
	}
#define START                                                               \
	{                                                                   \
		"startTime", JFR_LONG, "Start Time", JFR_TIMESTAMP, "TICKS" \
	}
#define DURATION SPAN("duration", "Duration")
#define STACK                                                \
	{                                                    \
		"stackTrace", JFR_STACK_TRACE, "Stack Trace" \
	}
#define THREAD                                            \
	{                                                 \
		"eventThread", JFR_THREAD, "Event Thread" \
	}
#define SAMPLE                                                   \
	START, { "sampledThread", JFR_THREAD, "Thread" }, STACK, \
	{                                                        \
		"state", JFR_THREAD_STATE, "Thread State"        \
	}
#define ADDRESS                                             \
	{                                                   \
		"address", JFR_LONG, "Address", JFR_ADDRESS \
	}
#define SAFEPOINT                                               \
	{                                                       \
		"safepointId", JFR_LONG, "Safepoint Identifier" \
	}
#define NAME                               \
	{                                  \
		"name", JFR_SYMBOL, "Name" \
	}
#define MODIFIERS                                     \
	{ "modifiers", JFR_INT, "Access Modifiers" }, \
	{                                             \
		"hidden", JFR_BOOLEAN, "Hidden"       \
	}
#define VALUE                       \
	{                           \
		"value", JFR_STRING \
	}

#define APPLICATION "Java Application"
#define VM "Java Virtual Machine"

/* clang-format off */
static const struct type types[JFR_TYPES] = {
	[JFR_FRAME_TYPE] = { "jdk.types.FrameType", "Frame type",
		{ { "description", JFR_STRING, "Description" } } },
	[JFR_SYMBOL] = { "jdk.types.Symbol", "Symbol", { { "string", JFR_STRING, "String" } } },
	[JFR_PACKAGE] = { "jdk.types.Package", "Package", { NAME } },
	[JFR_CLASS_LOADER] = { "jdk.types.ClassLoader", "Java Class Loader",
		{ { "type", JFR_CLASS, "Type" }, NAME } },
	[JFR_CLASS] = { "java.lang.Class", "Java Class",
		{ { "classLoader", JFR_CLASS_LOADER, "Class Loader" }, NAME,
		  { "package", JFR_PACKAGE, "Package" }, MODIFIERS,
		  { "sourceFile", JFR_SYMBOL, "Source File" } } },
	[JFR_METHOD] = { "jdk.types.Method", "Java Method",
		{ { "type", JFR_CLASS, "Type" }, NAME,
		  { "descriptor", JFR_SYMBOL, "Descriptor" }, MODIFIERS } },
	[JFR_STACK_TRACE] = { "jdk.types.StackTrace", "Stacktrace",
		{ { "truncated", JFR_BOOLEAN, "Truncated" },
		  { "frames", JFR_STACK_FRAME, "Stack Frames", .is_array = true } } },
	[JFR_THREAD_GROUP] = { "jdk.types.ThreadGroup", "Thread Group",
		{ { "parent", JFR_THREAD_GROUP, "Parent" }, { "name", JFR_STRING, "Name" } } },
	[JFR_THREAD] = { "java.lang.Thread", "Thread",
		{ { "osName", JFR_STRING, "OS Thread Name" },
		  { "osThreadId", JFR_LONG, "OS Thread Id" },
		  { "javaName", JFR_STRING, "Java Thread Name" },
		  { "javaThreadId", JFR_LONG, "Java Thread Id" },
		  { "group", JFR_THREAD_GROUP, "Java Thread Group" },
		  { "pid", JFR_LONG, "Process Id" },
		  { "process", JFR_SYMBOL, "Process Name" },
		  { "main", JFR_SYMBOL, "Main Class or Jar" },
		  { "container", JFR_SYMBOL, "Container" } } },
	[JFR_THREAD_STATE] = { "jdk.types.ThreadState", "Java Thread State",
		{ { "name", JFR_STRING, "Name" } } },
	[JFR_OPERATION_TYPE] = { "jdk.types.VMOperationType", "VM Operation Type",
		{ { "type", JFR_STRING, "Type" } } },
	[JFR_STACK_FRAME] = { "jdk.types.StackFrame", "Stack Frame",
		{ { "method", JFR_METHOD, "Java Method" },
		  { "lineNumber", JFR_INT, "Line Number" },
		  { "bytecodeIndex", JFR_INT, "Bytecode Index" },
		  { "type", JFR_FRAME_TYPE, "Frame Type" } } },
	[JFR_BOOLEAN] = { "boolean" },
	[JFR_INT] = { "int" },
	[JFR_LONG] = { "long" },
	[JFR_STRING] = { "java.lang.String" },

	[JFR_LABEL] = { "jdk.jfr.Label", NULL, { VALUE } },
	[JFR_CATEGORY] = { "jdk.jfr.Category", NULL, { { "value", JFR_STRING, .is_array = true } } },
	[JFR_CONTENT_TYPE] = { "jdk.jfr.ContentType" },
	[JFR_TIMESTAMP] = { "jdk.jfr.Timestamp", "Timestamp", { VALUE } },
	[JFR_TIMESPAN] = { "jdk.jfr.Timespan", "Timespan", { VALUE } },
	[JFR_DATA_AMOUNT] = { "jdk.jfr.DataAmount", "Data Amount", { VALUE } },
	[JFR_ADDRESS] = { "jdk.jfr.MemoryAddress", "Memory Address" },

	[JFR_EXECUTION_SAMPLE] = { "jdk.ExecutionSample", "Method Profiling Sample",
		{ SAMPLE }, VM },
	/* The JDK has no such event. This is async-profiler's. */
	[JFR_WALL_CLOCK_SAMPLE] = { "profiler.WallClockSample", "Wall Clock Sample",
		{ SAMPLE, { "samples", JFR_INT, "Samples" } }, VM },
	[JFR_ALLOCATION_SAMPLE] = { "jdk.ObjectAllocationSample", "Object Allocation Sample",
		{ START, THREAD, STACK, { "objectClass", JFR_CLASS, "Object Class" },
		  { "weight", JFR_LONG, "Sample Weight", JFR_DATA_AMOUNT, "BYTES" } }, APPLICATION },
	[JFR_MONITOR_ENTER] = { "jdk.JavaMonitorEnter", "Java Monitor Blocked",
		{ START, DURATION, THREAD, STACK, { "monitorClass", JFR_CLASS, "Monitor Class" },
		  { "previousOwner", JFR_THREAD, "Previous Monitor Owner" }, ADDRESS }, APPLICATION },
	[JFR_THREAD_PARK] = { "jdk.ThreadPark", "Java Thread Park",
		{ START, DURATION, THREAD, STACK, { "parkedClass", JFR_CLASS, "Class Parked On" },
		  { "timeout", JFR_LONG, "Park Timeout", JFR_TIMESPAN, "NANOSECONDS" },
		  { "until", JFR_LONG, "Park Until", JFR_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH" },
		  ADDRESS }, APPLICATION },
	/* Not a JDK type, or stock views would count each wait twice. */
	[JFR_LOCK_HOLDER] = { "kjstack.LockHolder", "Lock Held While Others Wait",
		{ START, DURATION, THREAD, STACK, { "lockClass", JFR_CLASS, "Lock Class" } }, "kjstack" },
	[JFR_SAFEPOINT_BEGIN] = { "jdk.SafepointBegin", "Safepoint Begin",
		{ START, DURATION, SAFEPOINT, { "totalThreadCount", JFR_INT, "Total Threads" },
		  { "jniCriticalThreadCount", JFR_INT, "JNI Critical Threads" } }, VM },
	[JFR_SAFEPOINT_SYNC] = { "jdk.SafepointStateSynchronization",
		"Safepoint State Synchronization", { START, DURATION, SAFEPOINT }, VM },
	[JFR_SAFEPOINT_END] = { "jdk.SafepointEnd", "Safepoint End",
		{ START, DURATION, SAFEPOINT }, VM },
	[JFR_VM_OPERATION] = { "jdk.ExecuteVMOperation", "VM Operation",
		{ START, DURATION, { "operation", JFR_OPERATION_TYPE, "Operation" },
		  { "safepoint", JFR_BOOLEAN, "At Safepoint" }, SAFEPOINT }, VM },
	[JFR_GC_PAUSE] = { "jdk.GCPhasePause", "GC Phase Pause",
		{ START, DURATION, { "gcId", JFR_INT, "GC Identifier" },
		  { "name", JFR_STRING, "Name" } }, VM },
	[JFR_PAUSE] = { "kjstack.Pause", "Pause",
		{ START, DURATION, { "pid", JFR_LONG, "Process Id" },
		  SPAN("toSafepoint", "Time to Safepoint"), { "count", JFR_INT, "Pauses" },
		  { "cause", JFR_STRING, "Cause" } }, "kjstack" },
	[JFR_RECORDING] = { "kjstack.Recording", "Recording",
		{ START, { "period", JFR_LONG, "Interval" },
		  { "periodIsTime", JFR_BOOLEAN, "Interval Is in Nanoseconds" },
		  { "approximate", JFR_BOOLEAN, "Inlining Is Approximate" },
		  { "foreign", JFR_BOOLEAN, "From Another Profiler" },
		  { "timed", JFR_BOOLEAN, "Samples Have Times" },
		  { "event", JFR_STRING, "Event" }, { "host", JFR_STRING, "Host" },
		  { "command", JFR_STRING, "Command" },
		  { "quality", JFR_STRING, "Quality" } }, "kjstack" },
};
/* clang-format on */

uint8_t *jfr_encode_all(uint8_t *to, const uint64_t *numbers, size_t count)
{
	g_assert(count <= JFR_MAX_NUMBERS);
	for (size_t i = 0; i < count; i++)
		to = jfr_encode(to, numbers[i]);
	return to;
}

void jfr_put_numbers(GByteArray *to, const uint64_t *numbers, size_t count)
{
	uint8_t bytes[JFR_MAX_NUMBERS * JFR_NUMBER_BYTES];

	g_byte_array_append(to, bytes,
			    jfr_encode_all(bytes, numbers, count) - bytes);
}

void jfr_put_plain_event(GByteArray *to, const uint64_t *numbers, size_t count)
{
	uint8_t bytes[1 + JFR_MAX_NUMBERS * JFR_NUMBER_BYTES];

	bytes[0] = jfr_encode_all(bytes + 1, numbers, count) - bytes;
	g_byte_array_append(to, bytes, bytes[0]);
}

void jfr_put_string(GByteArray *to, const char *text)
{
	if (!text) {
		JFR_PUT(to, JFR_STRING_IS_NULL);
		return;
	}
	JFR_PUT(to, JFR_STRING_IS_UTF8, strlen(text));
	g_byte_array_append(to, (const uint8_t *)text, strlen(text));
}

void jfr_put_text(GByteArray *to, const char *raw)
{
	g_autofree char *printable = raw ? text_for_terminal(raw) : NULL;

	jfr_put_string(to, printable);
}

void jfr_put_event(GByteArray *to, GByteArray *event)
{
	uint8_t bytes[JFR_NUMBER_BYTES];
	size_t own = 1;

	/* The size counts its own bytes. */
	while (jfr_encode(bytes, event->len + own) > bytes + own)
		own++;
	g_byte_array_append(to, bytes, own);
	g_byte_array_append(to, event->data, event->len);
	g_byte_array_set_size(event, 0);
}

/* Metadata is a tree of elements with attributes, whose strings are numbered. */
struct tree {
	GByteArray *elements;
	struct byte_set strings;
};

static void put_word(struct tree *tree, const char *word)
{
	uint32_t index = byte_set_add(&tree->strings, word, strlen(word) + 1);

	JFR_PUT(tree->elements, index);
}

struct attribute {
	const char *name;
	const char *value; /* NULL leaves it out */
};

/* Its children must follow. */
static void put_element(struct tree *tree, const char *name, size_t n_children,
			const struct attribute *attributes)
{
	size_t count = 0;

	for (const struct attribute *at = attributes; at->name; at++)
		count += !!at->value;
	put_word(tree, name);
	JFR_PUT(tree->elements, count);
	for (const struct attribute *at = attributes; at->name; at++) {
		if (at->value) {
			put_word(tree, at->name);
			put_word(tree, at->value);
		}
	}
	JFR_PUT(tree->elements, n_children);
}

#define ELEMENT(tree, name, n_children, ...) \
	put_element(tree, name, n_children,  \
		    (const struct attribute[]){ __VA_ARGS__, {} })

static void put_annotation(struct tree *tree, enum jfr_type_id type,
			   const char *value)
{
	g_autofree char *id = g_strdup_printf("%d", type);

	ELEMENT(tree, "annotation", 0, { "class", id },
		{ types[type].fields[0].is_array ? "value-0" : "value",
		  value });
}

static void put_field(struct tree *tree, const struct field *field)
{
	g_autofree char *id = g_strdup_printf("%d", field->type);

	ELEMENT(tree, "field", !!field->label + !!field->content,
		{ "name", field->name }, { "class", id },
		{ "constantPool", field->type < JFR_POOLS ? "true" : NULL },
		{ "dimension", field->is_array ? "1" : NULL });
	if (field->label)
		put_annotation(tree, JFR_LABEL, field->label);
	if (field->content)
		put_annotation(tree, field->content, field->unit);
}

static void put_type(struct tree *tree, enum jfr_type_id index)
{
	const struct type *type = &types[index];
	bool is_content = index > JFR_CONTENT_TYPE && !type->category;
	g_autofree char *id = g_strdup_printf("%d", index);
	const char *super =
		index >= JFR_LABEL ? "java.lang.annotation.Annotation" : NULL;
	size_t n_fields = 0;
	bool is_simple;

	while (type->fields[n_fields].name)
		n_fields++;
	/* A simple type stands for its one string. */
	is_simple = !super && n_fields == 1 &&
		    type->fields[0].type == JFR_STRING;
	ELEMENT(tree, "class",
		n_fields + !!type->label + !!type->category + is_content,
		{ "name", type->name }, { "id", id },
		{ "superType", type->category ? "jdk.jfr.Event" : super },
		{ "simpleType", is_simple ? "true" : NULL });
	for (size_t i = 0; i < n_fields; i++)
		put_field(tree, &type->fields[i]);
	if (type->label)
		put_annotation(tree, JFR_LABEL, type->label);
	if (type->category)
		put_annotation(tree, JFR_CATEGORY, type->category);
	if (is_content)
		put_annotation(tree, JFR_CONTENT_TYPE, NULL);
}

void jfr_put_metadata(GByteArray *to)
{
	g_autoptr(GByteArray) elements = g_byte_array_new(),
			      event = g_byte_array_new();
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *offset_ms = g_strdup_printf(
		"%" G_GINT64_FORMAT, g_date_time_get_utc_offset(now) / 1000);
	struct tree tree = { elements };

	byte_set_init(&tree.strings);
	ELEMENT(&tree, "root", 2, {});
	ELEMENT(&tree, "metadata", JFR_TYPES - JFR_FRAME_TYPE, {});
	for (enum jfr_type_id type = JFR_FRAME_TYPE; type < JFR_TYPES; type++)
		put_type(&tree, type);
	ELEMENT(&tree, "region", 0, { "locale", "en_US" },
		{ "gmtOffset", offset_ms });

	/* Its start, its duration and its version. */
	JFR_PUT(event, JFR_METADATA, 0, 0, 1, tree.strings.count);
	for (uint32_t i = 0; i < tree.strings.count; i++)
		jfr_put_string(event, tree.strings.all[i]->bytes);
	byte_set_clear(&tree.strings);
	g_byte_array_append(event, elements->data, elements->len);
	jfr_put_event(to, event);
}
