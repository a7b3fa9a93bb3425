// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proc/lookahead.h"

#define COUNT 5000

struct item {
	size_t index;
	int fd;
};

static atomic_int fills[COUNT], held;

static void fill(const void *data, size_t index, void *item)
{
	*(struct item *)item = (struct item){ index, open("/", O_PATH) };
	fills[index]++;
	held++;
}

static void clear(void *item)
{
	close(((struct item *)item)->fd);
	held--;
}

static void take(size_t count, size_t wanted, size_t step)
{
	struct lookahead *ahead;

	for (size_t i = 0; i < COUNT; i++)
		fills[i] = 0;
	ahead = lookahead_new((struct lookahead_job){
		count, sizeof(struct item), fill, clear });
	for (size_t i = 0; i < wanted; i += step) {
		const struct item *item = lookahead_get(ahead, i);

		assert_int_equal(item->index, i);
		assert_true(fcntl(item->fd, F_GETFD) >= 0);
		if (i + 1 < count && !lookahead_begins_batch(ahead, i + 1))
			assert_int_equal(fills[i + 1], 1);
	}
	lookahead_free(ahead);
	assert_int_equal(held, 0);
	for (size_t i = 0; i < COUNT; i++)
		assert_in_range(fills[i], 0, i < count);
}

static void items_come_once_and_in_order(void **state)
{
	take(0, 0, 1);
	take(1, 1, 1);
	take(COUNT, COUNT, 1);
}

static void items_may_be_passed_over_or_left(void **state)
{
	take(COUNT, COUNT, 999);
	take(COUNT, 10, 1);
	take(COUNT, 0, 1);
}

static void few_descriptors_are_enough(void **state)
{
	struct rlimit usual;

	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, usual.rlim_max });
	take(COUNT, COUNT, 1);
	setrlimit(RLIMIT_NOFILE, &usual);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_come_once_and_in_order),
		cmocka_unit_test(items_may_be_passed_over_or_left),
		cmocka_unit_test(few_descriptors_are_enough),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
