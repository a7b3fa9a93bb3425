# SPDX-License-Identifier: GPL-2.0
# What tests/output/run and bench look for beside kjstack.

$(O)/tests/output/replay: $(O)/tests/output/replay.o $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS)

-include $(O)/tests/output/replay.d
