/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka fixtures that run a test in an empty directory of its own. */
#ifndef TESTS_UNIT_SUPPORT_SCRATCH_DIR_H
#define TESTS_UNIT_SUPPORT_SCRATCH_DIR_H

int scratch_dir_enter(void **state);
int scratch_dir_leave(void **state);

#define scratch_dir_test(test)                                   \
	cmocka_unit_test_setup_teardown(test, scratch_dir_enter, \
					scratch_dir_leave)

#endif
