// SPDX-License-Identifier: GPL-2.0
#include <linux/bsearch.h>
#include <linux/err.h>
#include <linux/overflow.h>

#include "arch.h"
#include "bounds.h"
#include "threads.h"
#include "unwind/validate.h"
#include "upload.h"

struct js_threads *js_threads_create(struct js_quota *quota,
				     const struct jstack_threads *request)
{
	u32 count = request->nr_threads;
	struct js_threads *threads;
	int err;

	if (request->reserved)
		return ERR_PTR(-EINVAL);
	if (count > JS_MAX_THREADS)
		return ERR_PTR(-ERANGE);

	threads = js_alloc(quota, struct_size(threads, sorted, count));
	if (IS_ERR(threads))
		return threads;

	threads->count = count;
	err = js_upload(threads->sorted, request->threads,
			count * sizeof(*threads->sorted));
	if (!err)
		err = js_validation_error(validate_threads(
			threads->sorted, count, JS_USER_LIMIT));
	if (err) {
		js_free(threads);
		return ERR_PTR(err);
	}
	return threads;
}

static int compare_tid(const void *key, const void *element)
{
	const struct jstack_thread *thread = element;
	u32 tid = *(const u32 *)key;

	return tid < thread->own_tid ? -1 : tid > thread->own_tid;
}

const struct jstack_thread *js_threads_find(const struct js_threads *threads,
					    u32 own_tid)
{
	if (!threads)
		return NULL;
	return __inline_bsearch(&own_tid, threads->sorted, threads->count,
				sizeof(*threads->sorted), compare_tid);
}
