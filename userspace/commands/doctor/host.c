// SPDX-License-Identifier: GPL-2.0
/* Can this machine load the module, and can this user sample with it? */
#include "commands/doctor/checkup.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define OLDEST_KERNEL "5.10"
#define RELOAD "sudo rmmod jstack && sudo modprobe jstack"
#define ENABLED_FILE "/sys/module/jstack/parameters/enabled"
#define SECURE_BOOT_FILE \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define ENROLLED_KEYS_FILE "/sys/firmware/efi/mok-variables/MokListRT"
/* An EFI variable's value follows its attributes. */
#define EFI_VALUE_OFFSET 4

#define CAP(name) (1ULL << CAP_##name)

/* Never NULL: a file that cannot be read is empty. */
static char *read_file(const struct host *host, const char *path, size_t *size)
{
	g_autofree char *whole = g_build_filename(host->root, path, NULL);
	char *contents;

	if (g_file_get_contents(whole, &contents, size, NULL))
		return contents;
	if (size)
		*size = 0;
	return g_strdup("");
}

static char *read_text(const struct host *host, const char *path)
{
	return g_strstrip(read_file(host, path, NULL));
}

static bool mentions(const struct host *host, const char *path,
		     const char *word)
{
	g_autofree char *text = read_text(host, path);

	return strstr(text, word);
}

static bool exists(const struct host *host, const char *path)
{
	g_autofree char *whole = g_build_filename(host->root, path, NULL);

	return g_file_test(whole, G_FILE_TEST_EXISTS);
}

static bool is_loaded(const struct host *host)
{
	return exists(host, "/sys/module/jstack");
}

static bool check_kernel(struct checkup *checkup, const char *release)
{
	if (strverscmp(release, OLDEST_KERNEL) >= 0) {
		checkup_say(checkup, VERDICT_OK, "kernel", "%s", release);
		return true;
	}
	checkup_say(checkup, VERDICT_FAIL, "kernel",
		    "'%s' is too old; boot Linux " OLDEST_KERNEL " or later",
		    release);
	return false;
}

static uint64_t capabilities(const struct host *host)
{
	g_autofree char *status = read_text(host, "/proc/self/status");
	const char *line = strstr(status, "\nCapEff:");

	return line ? strtoull(line + strlen("\nCapEff:"), NULL, 16) : 0;
}

static void check_privileges(struct checkup *checkup, const struct host *host)
{
	static const struct {
		uint64_t any;
		const char *name;
	} needs[] = {
		{ CAP(PERFMON) | CAP(SYS_ADMIN), "CAP_PERFMON" },
		{ CAP(SYS_PTRACE), "CAP_SYS_PTRACE" },
		/* For /proc/PID/map_files, and for another user's /proc/PID/mem. */
		{ CAP(CHECKPOINT_RESTORE) | CAP(SYS_ADMIN),
		  "CAP_CHECKPOINT_RESTORE" },
		{ CAP(DAC_READ_SEARCH) | CAP(DAC_OVERRIDE),
		  "CAP_DAC_READ_SEARCH" },
	};
	g_autoptr(GString) missing = g_string_new(NULL);
	uint64_t held = capabilities(host);

	for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
		if (!(held & needs[i].any))
			g_string_append_printf(missing, "%s%s",
					       missing->len ? ", " : "",
					       needs[i].name);
	if (!missing->len) {
		checkup_say(checkup, VERDICT_OK, "privileges",
			    "enough to read any process");
		return;
	}
	checkup_say(checkup, VERDICT_FAIL, "privileges", "this user lacks %s",
		    missing->str);
	checkup_mend(checkup, "sudo kjstack ...");
}

/* Why the kernel loads only signed modules, or NULL. */
static const char *signature_policy(const struct host *host)
{
	const char *lockdown = "/sys/kernel/security/lockdown";
	g_autofree char *secure_boot = NULL;
	size_t size;

	secure_boot = read_file(host, SECURE_BOOT_FILE, &size);
	if (size > EFI_VALUE_OFFSET && secure_boot[EFI_VALUE_OFFSET])
		return "Secure Boot";
	if (mentions(host, lockdown, "[integrity]") ||
	    mentions(host, lockdown, "[confidentiality]"))
		return "kernel lockdown";
	if (mentions(host, "/sys/module/module/parameters/sig_enforce", "Y"))
		return "module.sig_enforce";
	return NULL;
}

/* Ubuntu's DKMS has a place of its own for the key. */
static const char *signing_key(const struct host *host)
{
	const char *ubuntu = "/var/lib/shim-signed/mok/MOK.der";

	return exists(host, ubuntu) ? ubuntu : "/var/lib/dkms/mok.pub";
}

static bool is_enrolled(const struct host *host, const char *path)
{
	size_t key_size, list_size;
	g_autofree char *key = read_file(host, path, &key_size);
	g_autofree char *list = read_file(host, ENROLLED_KEYS_FILE, &list_size);

	return key_size && memmem(list, list_size, key, key_size);
}

static void check_signing(struct checkup *checkup, const struct host *host)
{
	const char *policy = signature_policy(host), *key = signing_key(host);

	if (!policy) {
		checkup_say(checkup, VERDICT_OK, "signing",
			    "no Secure Boot or lockdown");
	} else if (is_loaded(host)) {
		checkup_say(checkup, VERDICT_OK, "signing",
			    "%s let the module load", policy);
	} else if (is_enrolled(host, key)) {
		checkup_say(checkup, VERDICT_OK, "signing",
			    "%s is on, and DKMS's key is enrolled", policy);
	} else {
		checkup_say(
			checkup, VERDICT_FAIL, "signing",
			"%s refuses the module until DKMS's key is enrolled; "
			"import it, reboot and choose \"Enroll MOK\"",
			policy);
		checkup_mend(checkup, "sudo mokutil --import %s", key);
	}
}

static void explain_absence(struct checkup *checkup, const struct host *host,
			    const char *release)
{
	g_autofree char *headers =
		g_strdup_printf("/lib/modules/%s/build", release);

	if (mentions(host, "/proc/sys/kernel/modules_disabled", "1")) {
		checkup_say(
			checkup, VERDICT_FAIL, "module",
			"not loaded, and kernel.modules_disabled is set; load it at the next boot");
		checkup_mend(
			checkup,
			"echo jstack | sudo tee /etc/modules-load.d/jstack.conf");
		return;
	}
	checkup_say(checkup, VERDICT_FAIL, "module", "%s",
		    host->installed ? "installed, but not loaded" :
				      "not installed for this kernel");
	if (!host->installed) {
		if (!exists(host, headers))
			checkup_mend(checkup,
				     "sudo apt install linux-headers-%s",
				     release);
		checkup_mend(
			checkup, "%s",
			exists(host, "/var/lib/dkms/jstack") ?
				"sudo dkms autoinstall" :
				"sudo make install  # in jstack's sources; or install jstack-dkms");
	}
	checkup_mend(checkup, "sudo modprobe jstack");
}

static bool check_module(struct checkup *checkup, const struct host *host,
			 const char *release)
{
	g_autofree char *loaded =
		read_text(host, "/sys/module/jstack/srcversion");

	if (!is_loaded(host)) {
		explain_absence(checkup, host, release);
		return false;
	}
	if (*loaded && host->installed && *host->installed &&
	    strcmp(loaded, host->installed) != 0) {
		checkup_say(
			checkup, VERDICT_FAIL, "module",
			"the loaded module is not the installed one, as happens after an upgrade");
		checkup_mend(checkup, RELOAD);
	} else {
		checkup_say(checkup, VERDICT_OK, "module", "loaded");
	}
	return true;
}

static bool check_device(struct checkup *checkup, const struct host *host)
{
	g_autofree char *numbers =
		read_text(host, "/sys/class/misc/jstack/dev");
	int problem = host->device_errno;

	checkup_say(checkup, problem ? VERDICT_FAIL : VERDICT_OK, "device",
		    JSTACK_DEVICE "%s%s", problem ? ": " : "",
		    problem == EUSERS ?
			    "every session is in use; end one of its readers" :
		    problem ? g_strerror(problem) :
			      "");
	if (problem == ENOENT && *numbers)
		checkup_mend(checkup,
			     "sudo mknod -m 600 " JSTACK_DEVICE " c %s",
			     g_strdelimit(numbers, ":", ' '));
	else if (problem == EACCES || problem == EPERM)
		checkup_mend(
			checkup,
			"sudo kjstack ...  # on the host, not in a container");
	else if (problem == EUSERS)
		checkup_mend(checkup, "sudo fuser -v " JSTACK_DEVICE);
	else if (problem)
		checkup_mend(checkup, RELOAD);
	return !problem;
}

static void check_abi(struct checkup *checkup, const struct jstack_info *info)
{
	if (info->abi_version < JSTACK_ABI_VERSION) {
		checkup_say(
			checkup, VERDICT_FAIL, "ABI",
			"an older module is still loaded: it speaks version %u, and kjstack %d",
			info->abi_version, JSTACK_ABI_VERSION);
		checkup_mend(checkup, RELOAD);
	} else if (info->oldest_abi_version > JSTACK_ABI_VERSION) {
		checkup_say(
			checkup, VERDICT_FAIL, "ABI",
			"kjstack is too old: it speaks version %d, and the module %u or later",
			JSTACK_ABI_VERSION, info->oldest_abi_version);
		checkup_mend(
			checkup,
			"sudo make install  # in the module's sources; or upgrade kjstack");
	} else {
		checkup_say(checkup, VERDICT_OK, "ABI", "version %d",
			    JSTACK_ABI_VERSION);
	}
}

static void check_sampling(struct checkup *checkup, const struct host *host)
{
	if (host->info.flags & JSTACK_INFO_DISABLED) {
		checkup_say(checkup, VERDICT_FAIL, "sampling",
			    "switched off by the module's 'enabled' parameter");
		checkup_mend(checkup, "echo Y | sudo tee " ENABLED_FILE);
	} else if (host->info.flags & JSTACK_INFO_KERNEL_FRAMES) {
		checkup_say(checkup, VERDICT_OK, "sampling",
			    "on, with kernel frames");
	} else if (capabilities(host) & CAP(SYSLOG)) {
		checkup_say(checkup, VERDICT_NOTE, "sampling",
			    "on, but lockdown hides kernel frames; "
			    "boot with lockdown=integrity to see them");
	} else {
		checkup_say(checkup, VERDICT_NOTE, "sampling",
			    "on, but kernel frames need CAP_SYSLOG");
		checkup_mend(checkup, "sudo kjstack ...");
	}
}

void check_host(struct checkup *checkup, const struct host *host)
{
	g_autofree char *release =
		read_text(host, "/proc/sys/kernel/osrelease");

	if (!check_kernel(checkup, release))
		return;
	check_privileges(checkup, host);
	check_signing(checkup, host);
	if (!check_module(checkup, host, release) ||
	    !check_device(checkup, host))
		return;
	check_abi(checkup, &host->info);
	check_sampling(checkup, host);
}
