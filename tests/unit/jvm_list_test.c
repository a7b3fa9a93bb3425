// SPDX-License-Identifier: GPL-2.0
/* Finding JVMs, and saying what and where they are. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/doctor/checkup.h"
#include "hotspot/jvm_list.h"
#include "hotspot/jvm_scanner.h"
#include "hotspot/main_class.h"
#include "proc/cgroup.h"
#include "support/scratch_dir.h"

#define ID             \
	"0123456789ab" \
	"cdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void containers_are_known_by_their_cgroups(void **state)
{
	static const char *const cases[][2] = {
		{ "0::/system.slice/docker-" ID ".scope\n", "0123456789ab" },
		{ "5:cpu:/\n4:memory:/docker/" ID "\n0::/\n", "0123456789ab" },
		{ "0::/kubepods.slice/pod1.slice/cri-containerd-" ID ".scope\n",
		  "0123456789ab" },
		{ "0::/system.slice/pod1.slice:cri-containerd:" ID "\n",
		  "0123456789ab" },
		{ "0::/kubepods/burstable/pod1/crio-" ID "\n", "0123456789ab" },
		{ "0::/machine.slice/libpod-" ID ".scope/container\n",
		  "0123456789ab" },
		{ "0::/lxc.payload.web/system.slice/tomcat.service\n", "web" },
		{ "3:cpu:/lxc/101\n", "101" },
		{ "0::/machine.slice/machine-my\\x2dbox.scope/payload\n",
		  "my-box" },
		{ "0::/machine.slice/systemd-nspawn@db.service/payload\n",
		  "db" },
		{ "0::/lxc.payload.real/docker-" ID ".scope\n", "real" },
		{ "0::/lxc/\xff\n", "\xef\xbf\xbd" },
		{ "0::/system.slice/docker.service\n", "host" },
		{ "0::/docker/" ID "0\n", "host" },
		{ "0::/\n", "host" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = cgroup_container(cases[i][0]);

		assert_string_equal(name ? name : "host", cases[i][1]);
	}
}

static void a_cgroup_holds_its_descendants(void **state)
{
	const char *text = "2:cpu,cpuacct:/web/shop\n0::/a:/b\n";

	assert_true(cgroup_contains("/", text));
	assert_true(cgroup_contains("/web", text));
	assert_true(cgroup_contains("/web/shop", text));
	assert_false(cgroup_contains("/we", text));
	assert_false(cgroup_contains("/web/shop/till", text));
	assert_false(cgroup_contains("/b", text));
}

static void a_cgroup_must_exist(void **state)
{
	static const char *const wrong[] = { "/no/such.slice", "", "/tmp" };

	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(jvm_list(wrong[i], &error));
		assert_true(g_str_has_prefix(error->message, "no such cgroup"));
	}
}

static void the_main_class_is_the_commands_first_word(void **state)
{
	static const char arguments[] = "java\0-jar\0/my apps/a.jar\0x y";
	g_autoptr(GString) cmdline =
		g_string_new_len(arguments, sizeof(arguments));
	g_autofree char *jar = main_class_of("/my apps/a.jar x y", cmdline);
	g_autofree char *class = main_class_of("org.Main x y", cmdline);

	assert_string_equal(jar, "/my apps/a.jar");
	assert_string_equal(class, "org.Main");
	assert_null(main_class_of("", NULL));
}

static void a_name_may_be_short(void **state)
{
	assert_true(jvm_name_matches("org.h2.Server", "org.h2.Server"));
	assert_true(jvm_name_matches("server", "org.h2.Server"));
	assert_true(jvm_name_matches("org.Main", "app/org.Main"));
	assert_true(jvm_name_matches("shop.jar", "/srv/shop.jar"));
	assert_false(jvm_name_matches("jar", "/srv/shop.jar"));
	assert_false(jvm_name_matches("Server", "org.h2.WebServer"));
	assert_false(jvm_name_matches("", "org.Main"));
}

/* A shell that becomes a JVM on a line of input, and ends with that input. */
struct script {
	GPid pid;
	int input, output;
};

static void prepare_program(const char *class)
{
	g_autofree char *source = g_strdup_printf(
		"package demo; class %s { public static void main(String[] a) "
		"throws Exception { System.out.println(); System.in.read(); } }",
		class);
	g_autofree char *arguments =
		g_strdup_printf("-Xint -cp . demo.%s one two", class);
	int status;

	assert_true(g_file_set_contents("Main.java", source, -1, NULL));
	assert_true(g_file_set_contents("arguments", arguments, -1, NULL));
	assert_true(g_spawn_command_line_sync("javac -d . Main.java", NULL,
					      NULL, &status, NULL));
	assert_int_equal(status, 0);
}

static struct script start_script(void)
{
	char *argv[] = { "/bin/sh", "-c", "read -r _ && exec java @arguments",
			 NULL };
	struct script script;

	assert_true(g_spawn_async_with_pipes(
		NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
		&script.pid, &script.input, &script.output, NULL, NULL));
	return script;
}

static void become_jvm(struct script script)
{
	char byte;

	assert_int_equal(write(script.input, "\n", 1), 1);
	assert_int_equal(read(script.output, &byte, 1), 1);
}

static void end_script(struct script script)
{
	close(script.input);
	waitpid(script.pid, NULL, 0);
	close(script.output);
}

static bool is_polled(struct jvm_scanner *scanner, pid_t pid)
{
	g_autoptr(GArray) pids = jvm_scanner_poll(scanner);

	for (guint i = 0; i < pids->len; i++)
		if (g_array_index(pids, pid_t, i) == pid)
			return true;
	return false;
}

static void a_poll_follows_a_script_that_becomes_a_jvm(void **state)
{
	struct jvm_scanner *scanner = jvm_scanner_new(NULL, NULL);
	struct script script;

	prepare_program("Polled");
	script = start_script();
	assert_false(is_polled(scanner, script.pid));
	become_jvm(script);
	assert_true(is_polled(scanner, script.pid));
	assert_true(is_polled(scanner, script.pid));
	end_script(script);
	assert_false(is_polled(scanner, script.pid));
	jvm_scanner_free(scanner);
}

static void assert_examined(pid_t pid)
{
	g_autoptr(GString) report = g_string_new(NULL);
	struct checkup checkup = { .report = report };

	check_process(&checkup, pid);
	assert_int_equal(checkup.failures, 0);
	assert_true(g_regex_match_simple("ok +JVM +HotSpot [0-9]", report->str,
					 0, 0));
	assert_non_null(strstr(report->str, "-XX:+DebugNonSafepoints"));
}

static void a_name_finds_one_jvm_or_says_why_not(void **state)
{
	g_autofree char *class = g_strdup_printf("Named%d", getpid()),
			*candidate = NULL;
	g_autoptr(GError) none = NULL, two = NULL;
	struct script first, second;
	pid_t pid;

	if (geteuid()) /* libjvm is read through map_files */
		skip();
	prepare_program(class);
	assert_false(jvm_find(class, &pid, &none));
	assert_true(g_str_has_prefix(none->message, "no JVM is running"));

	become_jvm(first = start_script());
	assert_true(jvm_find(class, &pid, NULL));
	assert_int_equal(pid, first.pid);
	assert_examined(pid);

	become_jvm(second = start_script());
	assert_false(jvm_find(class, &pid, &two));
	candidate = g_strdup_printf("%d (demo.%s", second.pid, class);
	assert_true(g_str_has_prefix(two->message, "2 JVMs"));
	assert_non_null(strstr(two->message, candidate));
	end_script(first);
	end_script(second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(containers_are_known_by_their_cgroups),
		cmocka_unit_test(a_cgroup_holds_its_descendants),
		cmocka_unit_test(a_cgroup_must_exist),
		cmocka_unit_test(the_main_class_is_the_commands_first_word),
		cmocka_unit_test(a_name_may_be_short),
		scratch_dir_test(a_poll_follows_a_script_that_becomes_a_jvm),
		scratch_dir_test(a_name_finds_one_jvm_or_says_why_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
