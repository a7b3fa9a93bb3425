# SPDX-License-Identifier: GPL-2.0
# One JNI library, built in each of the ways that libraries come: /jstack/lib in a guest.

jni_libraries := $(patsubst %,$(O)/tests/jvm/jni/lib%.so,plain bare signed)

jni_flags_bare := -fno-asynchronous-unwind-tables -fno-unwind-tables
jni_flags_signed = $(if $(findstring aarch64,$(CC)),-mbranch-protection=pac-ret+leaf)

$(jni_libraries): $(O)/tests/jvm/jni/lib%.so: tests/jvm/jni/spin.c
	$(call step,CCLD)
	$(Q)$(CC) $(BASE_CFLAGS) -O2 -fomit-frame-pointer $(jni_flags_$*) -shared -fPIC -o $@ $<

$(O)/tests/jvm/jni/libmusl.so: tests/jvm/jni/musl.c
	$(call step,CCLD)
	$(Q)$(CC) $(BASE_CFLAGS) -O2 -fno-builtin -nostdlib -shared -fPIC -o $@ $<

# The host has one only for its own architecture.
MUSL ?= $(wildcard /lib/ld-musl-$(firstword $(subst -, ,$(CC))).so.1)

.PHONY: stage-jni
stage-tests: stage-jni
stage-jni: $(jni_libraries) $(O)/tests/jvm/jni/libmusl.so
	$(Q)mkdir -p $(STAGE)/lib && cp $^ $(MUSL) $(STAGE)/lib
