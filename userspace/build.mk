# SPDX-License-Identifier: GPL-2.0
# The reader. All of it but main() goes into an archive that the tests share.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

LIBRARIES := glib-2.0 liblzma libprotobuf-c zlib
# Of libdw, only the constants in <dwarf.h>.
LIBRARY_PACKAGES := pkgconf libglib2.0-dev libdw-dev libiberty-dev liblzma-dev libzydis-dev \
	libprotobuf-c-dev protobuf-c-compiler zlib1g-dev
LIBRARY_CFLAGS := $(patsubst -I%/glib-2.0,-isystem %/glib-2.0, \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lZydis -liberty -lm

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
BASE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -pthread $(WARNINGS) -I. -Iuserspace -I$(O)/userspace
COMPILE = $(CC) $(BASE_CFLAGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT $@
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

reader_files := $(sort $(shell find userspace -type f -not -path 'userspace/examples/*'))
reader_sources := $(filter %.c,$(reader_files)) $(wildcard module/unwind/*.c)
proto_sources := $(patsubst %.proto,$(O)/%.pb-c.c,$(filter %.proto,$(reader_files)))
archive_objects := $(patsubst %.c,$(O)/%.o,$(filter-out userspace/main.c,$(reader_sources))) \
	$(proto_sources:.c=.o)
examples := $(patsubst userspace/examples/%.c,$(O)/examples/%,$(wildcard userspace/examples/*.c))

.PHONY: kjstack examples FORCE
kjstack: $(O)/kjstack
examples: $(examples)

$(O)/userspace/main.o: dkms.conf
$(O)/userspace/main.o tidy/userspace/main.c: BASE_CFLAGS += -DJSTACK_VERSION='"$(VERSION)"'

$(O)/kjstack: $(O)/userspace/main.o $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS)

$(O)/libkjstack.a: $(archive_objects) $(O)/libkjstack.members
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(archive_objects)

# Changes when a source goes away, so that its object leaves the archive too.
$(O)/libkjstack.members: FORCE
	@mkdir -p $(@D)
	@echo $(archive_objects) | cmp -s - $@ || echo $(archive_objects) >$@

$(O)/%.o: %.c | $(O)/libraries.ok $(proto_sources)
	$(call step,CC)
	$(Q)$(COMPILE) -c -o $@ $<

$(O)/%.pb-c.o: $(O)/%.pb-c.c
	$(call step,CC)
	$(Q)$(COMPILE) -c -o $@ $<

$(O)/userspace/%.pb-c.c: userspace/%.proto | $(O)/libraries.ok
	$(call step,PROTOC)
	$(Q)protoc-c --proto_path=userspace --c_out=$(O)/userspace $<

# The compiler does not report what .incbin reads.
output_files := $(filter userspace/formats/%,$(reader_files))
$(patsubst %.c,$(O)/%.o,$(filter %.c,$(output_files))): $(filter-out %.c %.h,$(output_files))

$(O)/examples/%: userspace/examples/%.c
	$(call step,CCLD)
	$(Q)$(LINK) $(BASE_CFLAGS) $(CPPFLAGS) -MMD -MP -MT $@ -o $@ $<

# The analyzer's deep mode takes a minute on some files.
tidy_targets := $(addprefix tidy/,$(reader_sources) $(wildcard userspace/examples/*.c))
.PHONY: tidy $(tidy_targets)
tidy: $(tidy_targets)
$(tidy_targets): tidy/%: | $(proto_sources)
	$(Q)clang-tidy --quiet $* -- $(BASE_CFLAGS) $(LIBRARY_CFLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang mode=shallow

$(O)/libraries.ok:
	@mkdir -p $(@D)
	@$(PKG_CONFIG) --exists --print-errors $(LIBRARIES) && command -v protoc-c >/dev/null && \
	$(CC) $(CPPFLAGS) $(CFLAGS) -E -include Zydis/Zydis.h -include libiberty/demangle.h \
		-include dwarf.h -x c /dev/null -o /dev/null || { \
		echo "kjstack needs libraries that are missing. On Debian or Ubuntu:"; \
		echo "    apt install $(LIBRARY_PACKAGES)"; false; } >&2
	@touch $@

-include $(archive_objects:.o=.d) $(O)/userspace/main.d $(examples:=.d)
