// SPDX-License-Identifier: GPL-2.0
/*
 * Changes a 64-bit library in place, for a guest has no binutils.
 *
 *   edit-library FILE strip             drops its symbol table
 *   edit-library FILE renumber          gives it another build id, and prints that
 *   edit-library FILE garble TEXT       misspells each TEXT in it
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Elf64_Shdr *section_named(char *file, const char *name)
{
	const Elf64_Ehdr *header = (void *)file;
	Elf64_Shdr *sections = (void *)(file + header->e_shoff);
	const char *names = file + sections[header->e_shstrndx].sh_offset;

	for (int i = 0; i < header->e_shnum; i++)
		if (!strcmp(names + sections[i].sh_name, name))
			return &sections[i];
	errx(1, "there is no %s", name);
}

static void strip(char *file)
{
	memset(section_named(file, ".symtab"), 0, sizeof(Elf64_Shdr));
}

static void renumber(char *file)
{
	Elf64_Nhdr *note =
		(void *)(file +
			 section_named(file, ".note.gnu.build-id")->sh_offset);
	unsigned char *id = (unsigned char *)(note + 1) + note->n_namesz;

	id[0] ^= 1;
	for (Elf64_Word i = 0; i < note->n_descsz; i++)
		printf("%02x", id[i]);
	putchar('\n');
}

static void garble(char *file, size_t size, const char *text)
{
	size_t length = strlen(text);
	char *at = memmem(file, size, text, length);

	if (!at)
		errx(1, "there is no '%s'", text);
	for (; at; at = memmem(at, size - (at - file), text, length))
		at[length - 1] ^= 1;
}

int main(int argc, char **argv)
{
	int fd = argc > 2 ? open(argv[1], O_RDWR) : -1;
	size_t size = lseek(fd, 0, SEEK_END);
	char *file =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (file != MAP_FAILED && argc == 3 && !strcmp(argv[2], "strip"))
		strip(file);
	else if (file != MAP_FAILED && argc == 3 &&
		 !strcmp(argv[2], "renumber"))
		renumber(file);
	else if (file != MAP_FAILED && argc == 4 && !strcmp(argv[2], "garble"))
		garble(file, size, argv[3]);
	else
		errx(2,
		     "usage: edit-library FILE (strip | renumber | garble TEXT)");
	return 0;
}
