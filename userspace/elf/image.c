// SPDX-License-Identifier: GPL-2.0
/*
 * An image copies all that it will ever use of an ELF file, and then closes it.
 * So it holds no descriptor, and nobody can change it afterwards. Two files
 * share an image only if those copies are equal, byte for byte: a build id is
 * merely a claim, and an inode differs from one overlay mount to the next.
 */
#include "elf/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elf/debug_file.h"
#include "proc/files.h"

#define VDSO_NAME "[vdso]"
/* Containers come and go for ever, and each brings a new identity. */
#define MAX_IDENTITIES 4096
/* A target must not be able to fill the log. */
#define MAX_REPORTS 64

/* Neither holds a reference. */
static GHashTable *by_content;	/* a set of images */
static GHashTable *by_identity; /* spares copying a file that was seen before */

static guint hash_image(gconstpointer image)
{
	const struct image *self = image;

	return g_str_hash(self->name) ^ g_bytes_hash(self->segments);
}

static gboolean same_image(gconstpointer left, gconstpointer right)
{
	const struct image *a = left, *b = right;

	if (a == b)
		return true;
	for (int i = 0; i < NR_EXCERPTS; i++)
		if (a->parts[i].addr != b->parts[i].addr ||
		    a->parts[i].machine != b->parts[i].machine ||
		    !g_bytes_equal(a->parts[i].bytes, b->parts[i].bytes))
			return false;
	return !strcmp(a->name, b->name) &&
	       g_bytes_equal(a->segments, b->segments) &&
	       symbols_equal(a->symbols, b->symbols);
}

static struct image *copy_image(const char *name, const struct elf_file *file,
				const struct elf_file *debug)
{
	const Elf64_Phdr *first = elf_file_segment(file, PT_LOAD, 0);
	struct image *image = g_new0(struct image, 1);
	struct elf_file *packed =
		debug || elf_file_section_typed(file, SHT_SYMTAB) ?
			NULL :
			debug_file_unpack(file);

	g_ref_count_init(&image->references);
	image->name = g_utf8_make_valid(name, -1);
	image->base = first ? first->p_vaddr & ~0xfffULL : 0;
	image->segments = g_bytes_ref(file->segments);
	excerpts_copy(file, image->parts);
	image->symbols = symbols_new(file, debug ? debug : packed);
	elf_file_free(packed);
	return image;
}

static void free_image(struct image *image)
{
	g_free(image->name);
	g_bytes_unref(image->segments);
	for (int i = 0; i < NR_EXCERPTS; i++)
		g_bytes_unref(image->parts[i].bytes);
	symbols_free(image->symbols);
	g_free(image);
}

/* Takes @fresh, and gives it or an older image that is equal. */
static struct image *share(struct image *fresh)
{
	struct image *older = g_hash_table_lookup(by_content, fresh);

	if (!older) {
		g_hash_table_add(by_content, fresh);
		return fresh;
	}
	free_image(fresh);
	return image_ref(older);
}

/* A file's owner can set its mtime, but not its ctime. */
static void append_identity(GString *identity, const struct elf_file *file)
{
	struct stat status = { 0 };

	if (file)
		fstat(file->fd, &status);
	g_string_append_printf(
		identity, "/%jx %jx %jx %jx %lx", (uintmax_t)status.st_dev,
		(uintmax_t)status.st_ino, (uintmax_t)status.st_size,
		(uintmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static int read_error(const struct elf_file *file)
{
	return file ? *file->error : 0;
}

/* Once for each path. */
static void report_unreadable(const char *what, const char *path, int error)
{
	static GHashTable *reported;

	if (!error || error == ENOENT || error == ENOEXEC)
		return;
	if (!reported)
		reported = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, NULL);
	if (g_hash_table_size(reported) < MAX_REPORTS &&
	    g_hash_table_add(reported, g_strdup(path)))
		notice("cannot read %s%s: %s; its frames may lack names or callers",
		       what, path, g_strerror(error));
}

static struct image *find_or_copy(const char *name, const struct elf_file *file,
				  const struct elf_file *debug)
{
	g_autoptr(GString) identity = g_string_new(name);
	struct image *image;

	if (!by_content) {
		by_content = g_hash_table_new(hash_image, same_image);
		by_identity = g_hash_table_new_full(g_str_hash, g_str_equal,
						    g_free, NULL);
	}
	append_identity(identity, file);
	append_identity(identity, debug);
	image = g_hash_table_lookup(by_identity, identity->str);
	if (image)
		return image_ref(image);

	image = share(copy_image(name, file, debug));
	/* The next process that maps it may have better luck. */
	if (read_error(file) || read_error(debug))
		return image;
	if (g_hash_table_size(by_identity) == MAX_IDENTITIES)
		g_hash_table_remove_all(by_identity);
	g_hash_table_insert(by_identity, g_strdup(identity->str), image);
	return image;
}

/* Takes @fd, which may be -1. */
static struct image *image_for_fd(int fd, const char *path,
				  struct process *process)
{
	const char *slash = strrchr(path, '/');
	struct elf_file *file = elf_file_new(fd), *debug;
	struct image *image;

	if (!file) {
		report_unreadable("", path, errno);
		return NULL;
	}
	debug = debug_file_find(file, path, process);
	image = find_or_copy(slash ? slash + 1 : path, file, debug);
	report_unreadable("", path, read_error(file));
	report_unreadable("the debug file of ", path, read_error(debug));
	elf_file_free(debug);
	elf_file_free(file);
	return image;
}

/* Ours is the same as any 64-bit target's, and no target can write to it. */
static int open_own_vdso(void)
{
	const Elf64_Ehdr *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));

	errno = ENOENT;
	/* The section headers come last. */
	return header ?
		       memory_file(header, header->e_shoff +
						   header->e_shnum *
							   sizeof(Elf64_Shdr)) :
		       -1;
}

struct image *image_for_mapping(struct process *process,
				const struct mapping *mapping)
{
	if (mapping->inode)
		return image_for_fd(process_open_mapping(process, mapping),
				    mapping->path, process);
	if (!strcmp(mapping->path, VDSO_NAME) && mapping->start > UINT32_MAX)
		return image_for_fd(open_own_vdso(), VDSO_NAME, NULL);
	return NULL;
}

struct image *image_for_path(const char *path)
{
	return image_for_fd(reopen_regular(open(path, O_PATH | O_CLOEXEC)),
			    path, NULL);
}

struct image *image_ref(struct image *image)
{
	g_ref_count_inc(&image->references);
	return image;
}

static gboolean is_image(gpointer identity, gpointer value, gpointer image)
{
	return value == image;
}

void image_unref(struct image *image)
{
	if (!image || !g_ref_count_dec(&image->references))
		return;
	g_hash_table_remove(by_content, image);
	g_hash_table_foreach_remove(by_identity, is_image, image);
	free_image(image);
}

const char *image_name(const struct image *image)
{
	return image->name;
}

/* Segments may share a page of the file, so more than one may fit; 0 if not. */
static int fit(const Elf64_Phdr *segment, const struct mapping *mapping)
{
	uint64_t first_page = segment->p_offset & -(uint64_t)getpagesize();

	if (segment->p_type != PT_LOAD || mapping->offset < first_page ||
	    mapping->offset >= segment->p_offset + segment->p_filesz)
		return 0;
	return 1 + 4 * (!!(segment->p_flags & PF_X) == mapping->executable) +
	       2 * (mapping->offset == first_page) +
	       (!!(segment->p_flags & PF_W) == mapping->writable);
}

bool image_bias(const struct image *image, const struct mapping *mapping,
		uint64_t *bias)
{
	int best = 0;

	for (EACH_IN(Elf64_Phdr, segment, image->segments)) {
		if (fit(segment, mapping) <= best)
			continue;
		best = fit(segment, mapping);
		*bias = (mapping->start - mapping->offset) -
			(segment->p_vaddr - segment->p_offset);
	}
	return best;
}

bool image_find_symbol(struct image *image, const char *name, uint64_t *addr)
{
	return symbols_find(image->symbols, name, addr);
}

void image_prepare_names(struct image *image)
{
	symbols_index(image->symbols);
}

const char *image_function_at(struct image *image, uint64_t addr)
{
	return symbols_function_at(image->symbols, addr);
}
