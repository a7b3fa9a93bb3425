// SPDX-License-Identifier: GPL-2.0
/*
 * leaderless LIBJVM: embeds a JVM that runs Field.forever(). On SIGUSR1 its
 * first thread exits, and the rest go on.
 */
#include <dlfcn.h>
#include <err.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

/* The JNI specification fixes these, so no JDK is needed to build. */
#define JNI_VERSION_1_8 0x10008

enum {
	FIND_CLASS = 6,
	GET_STATIC_METHOD_ID = 113,
	CALL_STATIC_VOID_METHOD = 141,
};

struct jni_option {
	char *text;
	void *extra;
};

struct jni_arguments {
	int32_t version;
	int32_t nr_options;
	struct jni_option *options;
	uint8_t ignore_unrecognized;
};

static void call_forever(void ***env)
{
	void *(*find_class)(void *, const char *) = (*env)[FIND_CLASS];
	void *(*find_method)(void *, void *, const char *, const char *) =
		(*env)[GET_STATIC_METHOD_ID];
	void (*call)(void *, void *, void *, ...) =
		(*env)[CALL_STATIC_VOID_METHOD];
	void *class = find_class(env, "Field");

	if (!class)
		errx(1, "Field is not on the CLASSPATH");
	puts("ready");
	fflush(stdout);
	call(env, class, find_method(env, class, "forever", "()V"));
}

static gpointer run_java(gpointer path)
{
	g_autofree char *class_path =
		g_strconcat("-Djava.class.path=", g_getenv("CLASSPATH"), NULL);
	struct jni_option option = { .text = class_path };
	struct jni_arguments arguments = { JNI_VERSION_1_8, 1, &option, 0 };
	void *libjvm = dlopen(path, RTLD_NOW | RTLD_GLOBAL), *vm, ***env;
	int32_t (*create)(void **, void ****, void *) =
		libjvm ? dlsym(libjvm, "JNI_CreateJavaVM") : NULL;

	if (!create || create(&vm, &env, &arguments))
		errx(1, "cannot start a JVM from %s", (char *)path);
	call_forever(env);
	return NULL;
}

int main(int argc, char **argv)
{
	sigset_t leave;
	int caught;

	if (argc != 2)
		errx(2, "usage: leaderless LIBJVM");
	sigemptyset(&leave);
	sigaddset(&leave, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &leave, NULL);
	g_thread_new("embedded", run_java, argv[1]);
	sigwait(&leave, &caught);
	pthread_exit(NULL);
}
