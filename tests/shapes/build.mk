# SPDX-License-Identifier: GPL-2.0
# jstack-shapes, which runs on the host and in guests.

shapes_objects := $(call objects_of,tests/shapes/*.c)

$(O)/tests/shapes/jstack-shapes: $(shapes_objects) $(O)/libkjstack.a
	$(call step,LD)
	$(Q)$(LINK) -o $@ $^ $(LIBRARY_LIBS)

-include $(shapes_objects:.o=.d)
