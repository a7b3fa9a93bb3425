# SPDX-License-Identifier: GPL-2.0
# What tests/output/run and bench look for beside kjstack.

output_tools := $(call programs_of,tests/output/*.c)

$(output_tools): %: %.o $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS)

-include $(output_tools:=.d)
