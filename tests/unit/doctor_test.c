// SPDX-License-Identifier: GPL-2.0
/* What kjstack doctor says of machines made up of files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The reader has a fail() of its own. */
#undef fail

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "commands/doctor/checkup.h"
#include "support/scratch_dir.h"

#define RELOAD "sudo rmmod jstack && sudo modprobe jstack"

static void put_bytes(const char *path, const char *bytes, gssize size)
{
	g_autofree char *directory = g_path_get_dirname(path);

	g_mkdir_with_parents(directory, 0755);
	assert_true(g_file_set_contents_full(
		path, bytes, size, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

static void put(const char *path, const char *text)
{
	put_bytes(path, text, -1);
}

static struct host unloaded_host(void)
{
	put("proc/sys/kernel/osrelease", "6.1.0-9-amd64\n");
	put("proc/self/status", "Name:\tkjstack\nCapEff:\t000001ffffffffff\n");
	put("sys/kernel/security/lockdown",
	    "[none] integrity confidentiality\n");
	return (struct host){ .root = ".",
			      .device_errno = ENOENT,
			      .installed = "NEW" };
}

static struct host healthy_host(void)
{
	struct host host = unloaded_host();

	put("sys/module/jstack/srcversion", "NEW\n");
	put("sys/class/misc/jstack/dev", "10:123\n");
	host.device_errno = 0;
	host.info.abi_version = host.info.oldest_abi_version =
		JSTACK_ABI_VERSION;
	host.info.flags = JSTACK_INFO_KERNEL_FRAMES;
	return host;
}

/* Checks @host, or else @pid. */
static void assert_report(const struct host *host, pid_t pid,
			  unsigned int failures, const char *words)
{
	g_autoptr(GString) report = g_string_new(NULL);
	struct checkup checkup = { .report = report };

	if (host)
		check_host(&checkup, host);
	else
		check_process(&checkup, pid);
	if (!strstr(report->str, words) || checkup.failures != failures)
		print_error("%s", report->str);
	assert_non_null(strstr(report->str, words));
	assert_int_equal(checkup.failures, failures);
}

#define assert_says(host, failures, words) \
	assert_report(host, 0, failures, words)

static void a_healthy_host_passes(void **state)
{
	struct host host = healthy_host();

	assert_says(&host, 0, "with kernel frames");
	host.info.flags = 0;
	assert_says(&host, 0, "lockdown hides kernel frames");
}

static void an_old_kernel_is_named(void **state)
{
	struct host host = healthy_host();

	put("proc/sys/kernel/osrelease", "5.4.0-150-generic\n");
	assert_says(&host, 1, "5.10 or later");
	put("proc/sys/kernel/osrelease", "5.10.0-1\n");
	assert_says(&host, 0, "5.10.0-1");
}

static void missing_capabilities_are_named(void **state)
{
	struct host host = healthy_host();

	put("proc/self/status", "Name:\tkjstack\nCapEff:\t0000004000080000\n");
	assert_says(&host, 1,
		    "lacks CAP_CHECKPOINT_RESTORE, CAP_DAC_READ_SEARCH\n");
	put("proc/self/status", "Name:\tkjstack\nCapEff:\t0000014000080004\n");
	host.info.flags = 0;
	assert_says(&host, 0, "need CAP_SYSLOG");
}

static void an_absent_module_gets_the_next_step(void **state)
{
	struct host host = unloaded_host();

	assert_says(&host, 1, "sudo modprobe jstack");
	host.installed = NULL;
	assert_says(&host, 1, "apt install linux-headers-6.1.0-9-amd64");
	assert_says(&host, 1, "make install");
	put("var/lib/dkms/jstack/1.0", "");
	assert_says(&host, 1, "dkms autoinstall");
	put("proc/sys/kernel/modules_disabled", "1\n");
	assert_says(&host, 1, "modules-load.d");
}

static void secure_boot_gets_the_enrolment_command(void **state)
{
	const char *variable =
		"sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";
	struct host host = unloaded_host();

	put_bytes(variable, "\6\0\0\0\0", 5);
	assert_says(&host, 1, "no Secure Boot");
	put_bytes(variable, "\6\0\0\0\1", 5);
	assert_says(&host, 2, "sudo mokutil --import /var/lib/dkms/mok.pub");
	put("var/lib/shim-signed/mok/MOK.der", "ours");
	put("sys/firmware/efi/mok-variables/MokListRT", "theirs");
	assert_says(&host, 2, "--import /var/lib/shim-signed/mok/MOK.der");
	put("sys/firmware/efi/mok-variables/MokListRT", "theirs and ours");
	assert_says(&host, 1, "key is enrolled");
}

static void lockdown_matters_only_before_loading(void **state)
{
	struct host host = unloaded_host();

	put("sys/kernel/security/lockdown",
	    "none [integrity] confidentiality\n");
	assert_says(&host, 2, "lockdown refuses");
	host = healthy_host();
	put("sys/kernel/security/lockdown",
	    "none [integrity] confidentiality\n");
	assert_says(&host, 0, "lockdown let the module load");
}

static void an_upgrade_leaves_an_older_module_loaded(void **state)
{
	struct host host = healthy_host();

	put("sys/module/jstack/srcversion", "OLD\n");
	assert_says(&host, 1, RELOAD);
	host.installed = NULL; /* it was loaded with insmod */
	assert_says(&host, 0, "loaded");
	host.info.abi_version = host.info.oldest_abi_version =
		JSTACK_ABI_VERSION - 1;
	assert_says(&host, 1, "an older module is still loaded");
	host.info.abi_version = JSTACK_ABI_VERSION + 1;
	assert_says(&host, 0, "ABI");
	host.info.oldest_abi_version = JSTACK_ABI_VERSION + 1;
	assert_says(&host, 1, "kjstack is too old");
}

static void a_device_that_will_not_sample_is_explained(void **state)
{
	struct host host = healthy_host();

	host.info.flags |= JSTACK_INFO_DISABLED;
	assert_says(&host, 1,
		    "echo Y | sudo tee /sys/module/jstack/parameters/enabled");
	host.device_errno = ENOENT;
	assert_says(&host, 1, "mknod -m 600 /dev/jstack c 10 123");
	host.device_errno = EUSERS;
	assert_says(&host, 1, "every session is in use");
	host.device_errno = EPERM;
	assert_says(&host, 1, "sudo kjstack");
}

static void a_process_need_not_be_a_jvm(void **state)
{
	assert_report(NULL, getpid(), 0, "its profile will be native");
	assert_report(NULL, G_MAXINT, 1, "no such process");
}

static void a_targets_name_stays_text(void **state)
{
	prctl(PR_SET_NAME, "a\033[2J\nb");
	assert_report(NULL, getpid(), 0, "(a\\x1b[2J\\x0ab)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_dir_test(a_healthy_host_passes),
		scratch_dir_test(an_old_kernel_is_named),
		scratch_dir_test(missing_capabilities_are_named),
		scratch_dir_test(an_absent_module_gets_the_next_step),
		scratch_dir_test(secure_boot_gets_the_enrolment_command),
		scratch_dir_test(lockdown_matters_only_before_loading),
		scratch_dir_test(an_upgrade_leaves_an_older_module_loaded),
		scratch_dir_test(a_device_that_will_not_sample_is_explained),
		cmocka_unit_test(a_process_need_not_be_a_jvm),
		cmocka_unit_test(a_targets_name_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
