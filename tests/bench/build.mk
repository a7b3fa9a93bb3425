# SPDX-License-Identifier: GPL-2.0
# What the programs of tests/bench/scale need beyond other tools.

$(O)/tests/bench/capture_samples: $(O)/tests/step/tracee.o
$(O)/tests/bench/replay_samples: LIBRARY_LIBS += -Wl,--wrap=open,--wrap=ioctl
