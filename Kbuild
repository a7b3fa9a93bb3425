# SPDX-License-Identifier: GPL-2.0

jstack-sources := $(wildcard $(src)/module/*.c $(src)/module/unwind/*.c)

obj-m := jstack.o
jstack-y := $(patsubst $(src)/%.c,%.o,$(sort $(jstack-sources)))

ccflags-y := -I$(src) -std=gnu11 -Wno-declaration-after-statement
ccflags-y += $(shell grep -qs uprobe_unregister_sync $(srctree)/include/linux/uprobes.h && \
	echo -DJS_HAVE_UPROBE_HANDLES)
ccflags-y += $(if $(wildcard $(srctree)/include/linux/leafops.h),-DJS_HAVE_LEAFOPS)
ccflags-y += $(if $(WERROR),-Werror)
