# SPDX-License-Identifier: GPL-2.0

define HELP
make               build the module and kjstack for the running kernel
make module        ... only the module
make kjstack       ... only the reader
make install       install both, the module through DKMS (DESTDIR, PREFIX)
make uninstall
make deb           build the Debian packages
make demo          profile javac in a virtual machine, and leave a flame graph
make test          run the tests, on both architectures
make unit          ... only the unit tests
make fuzz          ... only the fuzzers
make test-matrix   test every supported kernel and JDK, and the packages
make bench         measure what profiling costs
make lint
make clean

O=DIR              where to build (default: build)
KVER=, KDIR=       the kernel to build for
CROSS_COMPILE=     the toolchain's prefix
WERROR=1           make warnings errors
V=1                show commands
endef

O ?= build
KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build

MAKEFLAGS += --no-builtin-rules --no-print-directory
# Kbuild would take this O for its own.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
.DELETE_ON_ERROR:
.SECONDARY:

Q := $(if $(V),,@)
# Starts a recipe: says what it makes, and makes room for it.
step = @$(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),, \
	printf '  %-7s %s\n' $(1) $(@:$(O)/%=%);) mkdir -p $(@D)

.PHONY: all module clean help
all: module kjstack

# Kbuild writes beside its sources, so it is given a tree of links to them.
MODULE_DIR ?= $(O)/kmod

module: | $(KDIR)/Makefile
	$(Q)mkdir -p $(MODULE_DIR)
	$(Q)find $(MODULE_DIR)/ -type l -delete
	$(Q)cp -rs $(addprefix $(CURDIR)/,Kbuild module uapi) $(MODULE_DIR)
	$(Q)$(MAKE) -C $(KDIR) M=$(abspath $(MODULE_DIR)) modules

$(KDIR)/Makefile:
	@echo "There are no kernel headers in $(KDIR). Install them with one of"
	@echo "    apt install linux-headers-$(KVER)"
	@echo "    dnf install kernel-devel-$(KVER)"
	@echo "or name others with KDIR=. 'make kjstack' builds the reader alone, and"
	@echo "'make demo' tries both in a virtual machine."
	@false

clean:
	$(Q)rm -rf $(O)

help:
	@: $(info $(HELP))

include userspace/build.mk
include tests/build.mk
include install.mk
