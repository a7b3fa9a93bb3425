// SPDX-License-Identifier: GPL-2.0
/* Images: their names for code, their sharing, and files that change or lie. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "elf/demangle.h"
#include "support/fake_elf.h"
#include "support/scratch_dir.h"

#define DEBUG_FILE "usr/lib/debug/.build-id/0b/adc0de.debug"

static const struct fake_symbol honest[] = { { "honest", 0x600, 16, STT_FUNC },
					     {} };
static const struct fake_symbol forged[] = { { "forged", 0x600, 16, STT_FUNC },
					     {} };
static const struct fake_function one_function[] = { { 0x600, 16, { "", 0 } },
						     {} };
static const struct fake_elf library = { .build_id = 0x0badc0de,
					 .symbols = honest,
					 .functions = one_function };

static void a_name_covers_only_its_function(void **state)
{
	const struct fake_symbol symbols[] = {
		{ "outer", 0x640, 0x40, STT_FUNC },
		{ "inner", 0x650, 0x08, STT_NOTYPE },
		{ "__libc_read", 0x600, 0x10, STT_FUNC },
		{ "read@@V2", 0x600, 0x10, STT_FUNC },
		{ "__read", 0x600, 0x10, STT_FUNC },
		{ "label", 0x620, 0, STT_FUNC },
		{ "table", 0x630, 0x10, STT_OBJECT },
		{},
	};
	struct image *image =
		fake_elf_image(&(struct fake_elf){ .symbols = symbols });
	uint64_t addr;

	assert_null(image_function_at(image, 0x5ff));
	assert_string_equal(image_function_at(image, 0x60f), "read");
	assert_null(image_function_at(image, 0x610));
	assert_null(image_function_at(image, 0x620));
	assert_null(image_function_at(image, 0x630));
	assert_string_equal(image_function_at(image, 0x657), "inner");
	assert_string_equal(image_function_at(image, 0x658), "outer");
	assert_null(image_function_at(image, 0x100000600));

	assert_true(image_find_symbol(image, "table", &addr));
	assert_int_equal(addr, 0x630);
	assert_false(image_find_symbol(image, "tab", &addr));
	assert_false(image_find_symbol(image, "", &addr));
	image_unref(image);
}

static void assert_demangled(const char *raw, const char *expected)
{
	g_autofree char *name = demangle(raw);

	assert_string_equal(name, expected);
}

static void names_are_demangled_without_parameters(void **state)
{
	assert_demangled("_ZN9JavaCalls11call_helperEP9JavaValue"
			 "RK12methodHandleP17JavaCallArgumentsP10JavaThread",
			 "JavaCalls::call_helper");
	assert_demangled("_ZN5Queue3popEv.part.0", "Queue::pop");
	assert_demangled("_ZNK3BoxIiE3getEv@@V1", "Box<int>::get");
	assert_demangled("_Znonsense", "_Znonsense");
	assert_demangled("bad\xff", "bad\xef\xbf\xbd");
}

/* Each level is a template whose two arguments are the level below. */
static void append_doubling_type(GString *name, int first, int levels)
{
	g_string_append(name, "1AI");
	for (int i = 1; i < levels; i++)
		g_string_append_printf(name, "S%d_I", first);
	g_string_append(name, "iE");
	for (int i = 1; i < levels; i++)
		g_string_append_printf(
			name, "S%c_E",
			"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[first + i]);
}

static void names_that_explode_stay_mangled(void **state)
{
	static const char *const heads[] = { "_Z1fI", "_Z1fIDp" };

	for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
		g_autoptr(GString) name = g_string_new(heads[i]);

		append_doubling_type(name, 0, 35);
		g_string_append(name, "Evv");
		assert_demangled(name->str, name->str);
	}
}

static struct image *image_at(const char *path, const struct fake_elf *elf)
{
	fake_elf_write(elf, path);
	return image_for_path(path);
}

static void only_equal_files_share_an_image(void **state)
{
	const struct fake_function other_function[] = {
		{ 0x600, 15, { "", 0 } }, {}
	};
	struct fake_elf false_names = library, false_rules = library;
	struct image *images[5];

	false_names.symbols = forged;
	false_rules.functions = other_function;
	images[0] = image_at("names/lib.so", &false_names);
	images[1] = image_at("rules/lib.so", &false_rules);
	images[2] = image_at("renamed/evil.so", &library);
	images[3] = image_at("a/lib.so", &library);
	images[4] = image_at("b/lib.so", &library);

	assert_ptr_equal(images[3], images[4]);
	assert_string_equal(image_name(images[4]), "lib.so");
	for (int i = 0; i < 3; i++)
		assert_ptr_not_equal(images[i], images[4]);
	for (int i = 0; i < 5; i++)
		image_unref(images[i]);
}

static void an_image_outlives_its_files_contents(void **state)
{
	struct image *image = image_at("lib.so", &library);
	struct rule_set *set;
	uint64_t base;

	assert_int_equal(truncate("lib.so", 0), 0);
	assert_null(image_for_path("lib.so"));
	assert_string_equal(image_function_at(image, 0x600), "honest");
	set = image_rules(image, &base);
	assert_int_equal(rule_set_find(set, 0x600)->kind, JSTACK_RULE_FRAME);
	rule_set_free(set);
	image_unref(image);
}

static void images_hold_no_descriptors(void **state)
{
	int before = dup(0), after;
	struct image *image;

	close(before);
	image = image_at("lib.so", &library);
	after = dup(0);
	close(after);
	assert_int_equal(after, before);
	image_unref(image);
}

static void other_files_are_no_images(void **state)
{
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_null(image_for_path("fifo"));
	assert_null(image_for_path("."));
	assert_null(image_for_path("absent"));
	assert_null(
		image_at("arm32.so", &(struct fake_elf){ .machine = EM_ARM }));
}

static void a_sparse_file_cannot_claim_gigabytes(void **state)
{
	g_autoptr(GByteArray) file = fake_elf_build(&library);
	const Elf64_Ehdr *header = (void *)file->data;
	Elf64_Shdr *sections = (void *)(file->data + header->e_shoff);
	struct image *image;

	sections[header->e_shnum - 1].sh_size = 1ULL << 30;
	assert_true(g_file_set_contents("lib.so", (char *)file->data, file->len,
					NULL));
	assert_int_equal(truncate("lib.so", 1LL << 31), 0);
	image = image_for_path("lib.so");
	assert_null(image_function_at(image, 0x600));
	image_unref(image);
}

static struct image *image_holding(pid_t pid, const void *pointer,
				   uint64_t *bias)
{
	struct process *process = process_open(pid, NULL);
	g_autoptr(GArray) mappings = process_mappings(process);
	struct image *image = NULL;

	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping =
			&g_array_index(mappings, struct mapping, i);

		if (mapping->start > (uintptr_t)pointer ||
		    mapping->end <= (uintptr_t)pointer)
			continue;
		image = image_for_mapping(process, mapping);
		assert_non_null(image);
		assert_true(image_bias(image, mapping, bias));
	}
	process_close(process);
	return image;
}

static void assert_found_where_loaded(const char *library_name,
				      const char *symbol, const char *name)
{
	void *pointer =
		dlsym(dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD), symbol);
	uint64_t bias = 0, addr;
	struct image *image = image_holding(getpid(), pointer, &bias);

	assert_string_equal(image_name(image), name);
	assert_true(image_find_symbol(image, symbol, &addr));
	assert_int_equal(addr + bias, (uintptr_t)pointer);
	image_unref(image);
}

/* Only root may follow the links in map_files. */
static void needs_root(void)
{
	if (geteuid())
		skip();
}

static void code_and_data_are_where_the_loader_put_them(void **state)
{
	needs_root();
	assert_found_where_loaded("libc.so.6", "getpid", "libc.so.6");
	assert_found_where_loaded("libc.so.6", "_IO_2_1_stderr_", "libc.so.6");
}

static void the_vdso_is_an_image(void **state)
{
#ifdef __aarch64__
	assert_found_where_loaded("linux-vdso.so.1", "__kernel_clock_getres",
				  "[vdso]");
#else
	assert_found_where_loaded("linux-vdso.so.1", "__vdso_clock_getres",
				  "[vdso]");
#endif
}

static void *map_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	void *mapped =
		mmap(NULL, FAKE_ELF_BYTES, PROT_READ, MAP_PRIVATE, fd, 0);

	assert_ptr_not_equal(mapped, MAP_FAILED);
	close(fd);
	return mapped;
}

static void a_replaced_library_is_still_the_one_mapped(void **state)
{
	struct image *image;
	uint64_t bias;
	void *mapped;

	needs_root();
	fake_elf_write(&library, "lib.so");
	mapped = map_file("lib.so");
	fake_elf_write(&(struct fake_elf){ .symbols = forged }, "lib.so");
	image = image_holding(getpid(), mapped, &bias);
	assert_string_equal(image_name(image), "lib.so");
	assert_string_equal(image_function_at(image, 0x600), "honest");
	image_unref(image);
	munmap(mapped, FAKE_ELF_BYTES);
}

/* The image at @mapped, as a child whose root is @root has it. */
static struct image *image_in_root(const char *root, void *mapped)
{
	pid_t child = fork();
	struct image *image;
	uint64_t bias;

	if (!child)
		_exit(chroot(root) || raise(SIGSTOP));
	waitpid(child, NULL, WUNTRACED);
	image = image_holding(child, mapped, &bias);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return image;
}

static void a_debug_file_names_code_in_its_own_root_only(void **state)
{
	static const char *const without[] = { "stale", "escaping", "." };
	g_autofree char *outside = g_canonicalize_filename("debug/usr", NULL);
	struct image *named;
	uint64_t addr;
	void *mapped;

	needs_root();
	fake_elf_write(&(struct fake_elf){ .build_id = library.build_id },
		       "lib.so");
	fake_elf_write(&library, "debug/" DEBUG_FILE);
	fake_elf_write(&(struct fake_elf){ .symbols = forged },
		       "stale/" DEBUG_FILE);
	assert_int_equal(
		mkdir("escaping", 0755) || symlink(outside, "escaping/usr"), 0);
	mapped = map_file("lib.so");

	named = image_in_root("debug", mapped);
	assert_string_equal(image_function_at(named, 0x600), "honest");
	assert_true(image_find_symbol(named, "honest", &addr));
	for (size_t i = 0; i < G_N_ELEMENTS(without); i++) {
		struct image *image = image_in_root(without[i], mapped);

		assert_null(image_function_at(image, 0x600));
		image_unref(image);
	}
	image_unref(named);
	munmap(mapped, FAKE_ELF_BYTES);
}

static bool is_named(struct image *image)
{
	bool named = !g_strcmp0(image_function_at(image, 0x600), "honest");

	image_unref(image);
	return named;
}

struct debuglink {
	char name[12];
	uint32_t crc;
};

static bool link_names(const char *path, uint32_t build_id,
		       struct debuglink link)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);

	return is_named(image_at(
		absolute,
		&(struct fake_elf){ .build_id = build_id,
				    .debuglink = { &link, sizeof(link) } }));
}

static void a_debuglink_needs_the_build_id_or_else_the_crc(void **state)
{
	const struct fake_elf no_id = { .symbols = honest };
	g_autoptr(GByteArray) file = fake_elf_build(&no_id);
	uint32_t crc = crc32(0, file->data, file->len), id = library.build_id;

	fake_elf_write(&no_id, "a/crc.debug");
	fake_elf_write(&no_id, "b/.debug/crc.debug");
	fake_elf_write(&library, "a/id.debug");
	assert_true(link_names("a/lib.so", 0,
			       (struct debuglink){ "crc.debug", crc }));
	assert_true(link_names("b/lib.so", 0,
			       (struct debuglink){ "crc.debug", crc }));
	assert_true(
		link_names("a/lib.so", id, (struct debuglink){ "id.debug" }));
	assert_false(link_names("a/lib.so", 0,
				(struct debuglink){ "crc.debug", ~crc }));
	assert_false(link_names("a/lib.so", id + 1,
				(struct debuglink){ "id.debug" }));
	assert_false(link_names("a/lib.so", id,
				(struct debuglink){ "crc.debug", crc }));
	assert_false(
		link_names("lib.so", id, (struct debuglink){ "a/id.debug" }));
}

static void a_debuglink_is_followed_in_the_targets_root(void **state)
{
	const struct debuglink link = { "lib.debug" };
	g_autofree char *here = g_get_current_dir();
	g_autofree char *inside =
		g_strconcat("root/usr/lib/debug", here, "/lib.debug", NULL);
	void *mapped;

	needs_root();
	fake_elf_write(
		&(struct fake_elf){ .build_id = library.build_id,
				    .debuglink = { &link, sizeof(link) } },
		"lib.so");
	fake_elf_write(&library, "lib.debug");
	assert_int_equal(mkdir("root", 0755), 0);
	mapped = map_file("lib.so");
	assert_false(is_named(image_in_root("root", mapped)));
	fake_elf_write(&library, inside);
	assert_true(is_named(image_in_root("root", mapped)));
	munmap(mapped, FAKE_ELF_BYTES);
}

static bool debugdata_names(const GByteArray *file, size_t cut)
{
	g_autoptr(GBytes) packed = fake_elf_pack(file);

	return is_named(fake_elf_image(&(struct fake_elf){
		.debugdata = { g_bytes_get_data(packed, NULL),
			       g_bytes_get_size(packed) - cut } }));
}

static void debugdata_names_code_if_whole_and_of_bounded_size(void **state)
{
	g_autoptr(GByteArray) file = fake_elf_build(&library);

	assert_true(debugdata_names(file, 0));
	assert_false(debugdata_names(file, 1));
	g_byte_array_set_size(file, (64 << 20) + 1);
	memset(file->data + FAKE_ELF_BYTES, 0, file->len - FAKE_ELF_BYTES);
	assert_false(debugdata_names(file, 0));
}

static size_t longest_read = SIZE_MAX;
static int reads_until_error = -1;

/* Stands in for libc's, to play a network file system. */
ssize_t pread(int fd, void *to, size_t size, off_t offset)
{
	if (reads_until_error >= 0 && !reads_until_error--) {
		errno = EIO;
		return -1;
	}
	return syscall(SYS_pread64, fd, to, MIN(size, longest_read), offset);
}

static void short_reads_lose_nothing(void **state)
{
	struct image *image;

	fake_elf_write(&library, "lib.so");
	longest_read = 7;
	image = image_for_path("lib.so");
	longest_read = SIZE_MAX;
	assert_non_null(image);
	assert_string_equal(image_function_at(image, 0x600), "honest");
	image_unref(image);
}

/* Returns what it wrote to standard error. */
static char *load_noisily(const char *path, struct image **image)
{
	int saved = dup(STDERR_FILENO), log = creat("log", 0600);
	char *text = NULL;

	dup2(log, STDERR_FILENO);
	*image = image_for_path(path);
	dup2(saved, STDERR_FILENO);
	close(saved);
	close(log);
	g_file_get_contents("log", &text, NULL, NULL);
	return text;
}

static void any_failed_read_is_reported_and_tried_again(void **state)
{
	bool failed = true;
	int reads;

	for (reads = 0; failed; reads++) {
		g_autofree char *path = g_strdup_printf("lib%d.so", reads);
		g_autofree char *expected = g_strdup_printf(
			"kjstack: cannot read %s: %s;", path, g_strerror(EIO));
		g_autofree char *said = NULL;
		struct image *first, *second;

		fake_elf_write(&library, path);
		reads_until_error = reads;
		said = load_noisily(path, &first);
		failed = reads_until_error < 0;
		reads_until_error = -1;
		assert_true(failed ? g_str_has_prefix(said, expected) : !*said);
		second = image_for_path(path);
		assert_string_equal(image_function_at(second, 0x600), "honest");
		image_unref(first);
		image_unref(second);
	}
	assert_true(reads > 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_covers_only_its_function),
		cmocka_unit_test(names_are_demangled_without_parameters),
		cmocka_unit_test(names_that_explode_stay_mangled),
		scratch_dir_test(only_equal_files_share_an_image),
		scratch_dir_test(an_image_outlives_its_files_contents),
		scratch_dir_test(images_hold_no_descriptors),
		scratch_dir_test(other_files_are_no_images),
		scratch_dir_test(a_sparse_file_cannot_claim_gigabytes),
		scratch_dir_test(short_reads_lose_nothing),
		scratch_dir_test(any_failed_read_is_reported_and_tried_again),
		cmocka_unit_test(code_and_data_are_where_the_loader_put_them),
		cmocka_unit_test(the_vdso_is_an_image),
		scratch_dir_test(a_replaced_library_is_still_the_one_mapped),
		scratch_dir_test(a_debug_file_names_code_in_its_own_root_only),
		scratch_dir_test(
			a_debuglink_needs_the_build_id_or_else_the_crc),
		scratch_dir_test(a_debuglink_is_followed_in_the_targets_root),
		cmocka_unit_test(
			debugdata_names_code_if_whole_and_of_bounded_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
