# SPDX-License-Identifier: GPL-2.0
# Test programs: those that run on the host, then those for a guest.

objects_of = $(patsubst %.c,$(O)/%.o,$(wildcard $(1)))
programs_of = $(patsubst %.c,$(O)/%,$(wildcard $(1)))

support_objects := $(call objects_of,tests/unit/support/*.c)
unit_tests := $(call programs_of,tests/unit/*_test.c)
fuzzers := $(call programs_of,tests/fuzz/*_fuzz.c)

$(O)/libsupport.a: $(support_objects)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(O)/tests/unit/native_oracle_test: LIBRARY_LIBS += -ldw -lelf
$(unit_tests): %: %.o $(O)/libsupport.a $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS) -lcmocka

$(fuzzers): %: %.o $(O)/libsupport.a $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS) -lcmocka

.PHONY: unit unit-tests fuzz fuzzers fuzz-programs
unit-tests: $(unit_tests)
unit: $(unit_tests)
	$(Q)status=0; for test in $^; do $$test || status=1; done; exit $$status

# Fuzzers need all of the reader instrumented, hence a build of their own.
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=fuzzer-no-link,address,undefined \
	-fno-sanitize-recover=all
FUZZ_MAKE = $(MAKE) O=$(O)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)'

fuzz-programs: $(fuzzers)
fuzzers:
	$(Q)+$(FUZZ_MAKE) fuzz-programs

# Seeded, and brief unless told otherwise: make fuzz FUZZ_FLAGS=-max_total_time=600
FUZZ_FLAGS ?= -seed=1 -runs=100000 -max_total_time=10

fuzz: fuzzers
	$(Q)tests/run-fuzzers $(O)/fuzz $(FUZZ_FLAGS)

$(O)/fuzz/tests/fuzz/%_fuzz: FORCE
	$(Q)+$(FUZZ_MAKE) $@

# What tests/vm/run puts on a guest's PATH.
guest_tools := $(call programs_of,tests/jvm/*.c tests/bench/*.c)
step_objects := $(call objects_of,tests/step/*.c)
selftests := $(call programs_of,tests/selftests/*.c)
guest_programs := $(guest_tools) $(if $(step_objects),$(O)/tests/step/jstack-step) \
	$(O)/tests/shapes/jstack-shapes $(selftests) $(examples)

$(guest_tools): %: %.o $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS)

$(O)/tests/step/jstack-step: $(step_objects) $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS)

# KSELFTEST is a directory that holds kselftest_harness.h.
$(selftests): $(O)/%: %.c
	$(call step,CCLD)
	$(Q)$(LINK) $(BASE_CFLAGS) $(addprefix -isystem ,$(KSELFTEST)) -MMD -MP -MT $@ -o $@ $<

workloads := $(sort $(shell find tests/jvm/workloads -name '*.java'))

$(O)/classes.ok: $(workloads)
	$(call step,JAVAC)
	$(Q)rm -rf $(O)/classes
	$(Q)javac -g -encoding UTF-8 -Xlint:-options --release 8 -d $(O)/classes $^
	@touch $@

# These copy to STAGE, a target for each program: "make -k" then copies all
# that built, and nothing stale.
.PHONY: guest-programs stage-kjstack stage-tests stage-classes
guest-programs: $(guest_programs)
stage-kjstack: $(O)/kjstack.staged
stage-tests: $(guest_programs:=.staged) stage-classes

%.staged: % FORCE
	$(Q)cp $< $(STAGE)/bin

stage-classes: $(O)/classes.ok
	$(Q)cp -r $(O)/classes $(STAGE)

.PHONY: test-setup test test-matrix demo bench lint
test-setup:
	$(Q)tests/setup

test: test-setup
	$(Q)O=$(O) tests/run quick

test-matrix: test-setup
	$(Q)O=$(O) tests/run matrix $(PARTS)

demo:
	$(Q)tests/setup demo
	$(Q)mkdir -p $(O)/demo
	$(Q)O=$(O) tests/vm/run --build module,kjstack --share $(O)/demo -- /src/tests/vm/demo
	@echo "Open file://$(abspath $(O))/demo/javac.html"

bench: test-setup kjstack $(O)/classes.ok
	$(Q)O=$(O) tests/bench/run
	$(Q)PATH=$(abspath $(O)):$$PATH CLASSPATH=$(O)/classes tests/bench/dump

lint: test-setup
	$(Q)O=$(O) .ci/lint

include $(wildcard tests/*/build.mk)

-include $(support_objects:.o=.d) $(step_objects:.o=.d)
-include $(addsuffix .d,$(unit_tests) $(fuzzers) $(guest_tools) $(selftests))
