// SPDX-License-Identifier: GPL-2.0
/* Reads the ParametersTypeData of a method's MethodData (JDK 11 to 25). */
#include "hotspot/type_profile.h"

#include "hotspot/descriptor.h"
#include "hotspot/metadata.h"

#define MAX_PARAMETERS 255

/* The low bits of a cell that holds a class. */
#define NULL_SEEN 1
#define SEVERAL_CLASSES 2

struct profile_fields {
	struct jstack_field method_data;
	struct jstack_field owner;
	struct jstack_field size;
	struct jstack_field parameters; /* bytes from data, or negative */
	uint16_t data;
	struct jstack_field tag;
	uint16_t cells;
	uint64_t parameters_tag;
};

/* After their number come two cells for each profiled parameter. */
struct parameter_cells {
	uint64_t slot;
	uint64_t type;
};

/* clang-format off */
#define NEED(member, kind, name) { name, offsetof(struct profile_fields, member), VM_##kind, false }

static const struct vm_binding bindings[] = {
	NEED(parameters, SIGNED, "MethodData::_parameters_type_data_di"),
	NEED(method_data, UNSIGNED, "Method::_method_data"),
	NEED(owner, UNSIGNED, "MethodData::_method"),
	NEED(size, UNSIGNED, "MethodData::_size"),
	NEED(data, OFFSET, "MethodData::_data[0]"),
	NEED(tag, UNSIGNED, "DataLayout::_header._struct._tag"),
	NEED(cells, OFFSET, "DataLayout::_cells[0]"),
	NEED(parameters_tag, VALUE, "DataLayout::parameters_type_data_tag"),
};
/* clang-format on */

bool type_profiles_are_readable(struct jvm *jvm, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++)
		if (!vm_has(jvm->structs, bindings[i].name))
			return fail(
				error,
				"this JVM does not export %s, so its type profiles cannot be read; JDK 11 to 25 do",
				bindings[i].name);
	return true;
}

static char *declared_type(const struct java_method *method, bool is_static,
			   uint64_t wanted)
{
	const char *type = method->descriptor + 1;
	uint64_t slot = !is_static;

	if (wanted < slot)
		return g_strdup("this");
	for (; type && slot < MIN(wanted, MAX_PARAMETERS);
	     type = descriptor_skip(type))
		slot += slot_width(slot_kind_of(type));
	return type && slot == wanted ? descriptor_type_name(type) : NULL;
}

static void clear_parameter(void *data)
{
	struct parameter_profile *parameter = data;

	g_free(parameter->declared);
	g_free(parameter->seen);
}

/* Gives the number of parameters, and where their cells start. */
static size_t find_parameters(struct jvm *jvm,
			      const struct profile_fields *fields,
			      uint64_t profile, uint64_t *start)
{
	int64_t offset = (int64_t)jvm_field(jvm, profile, fields->parameters);
	uint64_t record = profile + fields->data + offset;
	uint64_t end = profile + jvm_field(jvm, profile, fields->size), count;

	if (offset < 0 ||
	    jvm_field(jvm, record, fields->tag) != fields->parameters_tag)
		return 0;
	count = jvm_word(jvm, record + fields->cells) / 2;
	*start = record + fields->cells + 8;
	return count <= MAX_PARAMETERS &&
			       *start + count * sizeof(struct parameter_cells) <=
				       end ?
		       count :
		       0;
}

static const char *why_none(struct jvm *jvm, const struct java_method *method,
			    bool is_static, bool has_profile)
{
	const char *type = method->descriptor + 1;
	int64_t level;

	while (type && slot_kind_of(type) != SLOT_REFERENCE)
		type = descriptor_skip(type);
	if (method->is_native)
		return "it is native";
	if (is_static && !type)
		return "it has no parameter that is a reference";
	/* The hundreds are for parameters: 1 means method handles' code alone. */
	if (jvm_flag(jvm, "TypeProfileLevel", &level) && level / 100 < 2)
		return "HotSpot keeps one only under -XX:TypeProfileLevel=222";
	return has_profile ? "HotSpot has left it out" :
			     "the JIT has not profiled this method";
}

GArray *type_profile_read(struct jvm *jvm, const struct java_method *method,
			  const char **why_not)
{
	uint64_t addr = method->addr;
	bool is_static = jvm_field(jvm, addr, jvm->layout.method_access_flags) &
			 ACC_STATIC;
	struct profile_fields fields = { 0 };
	uint64_t profile = 0, start = 0;
	struct parameter_cells cells;
	GArray *parameters;
	size_t count = 0;

	if (vm_bind(jvm->structs, bindings, G_N_ELEMENTS(bindings), &fields,
		    NULL))
		profile = jvm_field(jvm, addr, fields.method_data);
	if (jvm_field(jvm, profile, fields.owner) == addr)
		count = find_parameters(jvm, &fields, profile, &start);
	if (!count) {
		*why_not = why_none(jvm, method, is_static, profile);
		return NULL;
	}
	parameters =
		g_array_new(false, false, sizeof(struct parameter_profile));
	g_array_set_clear_func(parameters, clear_parameter);
	for (size_t i = 0;
	     i < count && memory_read(jvm->memory, start + i * sizeof(cells),
				      &cells, sizeof(cells));
	     i++) {
		uint64_t klass = cells.type &
				 ~(uint64_t)(NULL_SEEN | SEVERAL_CLASSES);
		bool several = cells.type & SEVERAL_CLASSES;
		struct parameter_profile parameter = {
			.slot = cells.slot,
			.declared =
				declared_type(method, is_static, cells.slot),
			.seen = several ? NULL : klass_name(jvm, klass),
			.has_seen_one = klass && !several,
			.has_seen_several = several,
			.has_seen_null = cells.type & NULL_SEEN,
		};

		g_array_append_val(parameters, parameter);
	}
	return parameters;
}
