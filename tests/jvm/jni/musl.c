// SPDX-License-Identifier: GPL-2.0
/*
 * What Debian's JDK wants of glibc and musl lacks. With it preloaded, that JDK
 * runs on musl's loader, threads, allocator and string functions.
 */
#undef _FORTIFY_SOURCE
#include <stdarg.h>
#include <stddef.h>

/* glibc's headers would turn some of these back into what is defined here. */
int vdprintf(int fd, const char *format, va_list args);
int vfprintf(void *stream, const char *format, va_list args);
int vsnprintf(char *to, size_t size, const char *format, va_list args);

/* The same function under another name; it ignores the arguments that glibc added. */
#ifdef __aarch64__
#define JUMP "b "
#else
#define JUMP "jmp "
#endif
#define SAME(name, as)                                                 \
	__asm__(".globl " #name "\n.type " #name ", %function\n" #name \
		": " JUMP #as)

SAME(__getpagesize, getpagesize);
SAME(__longjmp_chk, longjmp);
SAME(__memcpy_chk, memcpy);
SAME(__memmove_chk, memmove);
SAME(__memset_chk, memset);
SAME(__open_2, open);
SAME(__open64_2, open);
SAME(__read_chk, read);
SAME(__realpath_chk, realpath);
SAME(__strcat_chk, strcat);
SAME(__strcpy_chk, strcpy);
SAME(__strftime_l, strftime_l);
SAME(__strncat_chk, strncat);
SAME(__strncpy_chk, strncpy);
SAME(__sysconf, sysconf);
SAME(arc4random, random);
SAME(dlvsym, dlsym);
SAME(fcntl64, fcntl);

/* None of these runs in a test. */
SAME(__cxa_thread_atexit_impl, abort);
SAME(__sched_cpualloc, abort);
SAME(__sched_cpufree, abort);
SAME(_dl_find_object, abort);
SAME(malloc_trim, abort);

char __libc_single_threaded;

/* libgcc has these, but only in old versions, which musl does not look at. */
int __cpu_model[4];
SAME(__cpu_indicator_init, getpagesize);

#define PRINT(call)             \
	va_list args;           \
	int length;             \
                                \
	va_start(args, format); \
	length = call;          \
	va_end(args);           \
	return length

int __printf_chk(int flag, const char *format, ...)
{
	PRINT(vdprintf(1, format, args));
}

int __fprintf_chk(void *stream, int flag, const char *format, ...)
{
	PRINT(vfprintf(stream, format, args));
}

int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...)
{
	PRINT(vsnprintf(to, room < 1 << 30 ? room : 1 << 30, format, args));
}

int __snprintf_chk(char *to, size_t size, int flag, size_t room,
		   const char *format, ...)
{
	PRINT(vsnprintf(to, size, format, args));
}

int __vfprintf_chk(void *stream, int flag, const char *format, va_list args)
{
	return vfprintf(stream, format, args);
}

int __vsnprintf_chk(char *to, size_t size, int flag, size_t room,
		    const char *format, va_list args)
{
	return vsnprintf(to, size, format, args);
}
