// SPDX-License-Identifier: GPL-2.0
#include "target/stack_hash.h"

#include <glib.h>

#include "util/hash.h"

#define SPAN_FRAMES 32
#define SPAN_STEPS (SPAN_FRAMES / HASH_STEP)

struct frame_span {
	struct jstack_frame frames[SPAN_FRAMES];
};

static void grow(struct stack_hash *hash, uint32_t nr_frames)
{
	hash->room = MAX(2 * nr_frames, SPAN_FRAMES);
	hash->outer =
		g_renew(uint64_t, hash->outer, hash->room / HASH_STEP + 1);
	hash->spans = g_renew(struct frame_span, hash->spans,
			      hash->room / SPAN_FRAMES);
}

void stack_hash_init(struct stack_hash *hash, bool positions)
{
	const struct jstack_frame any_bci = { .bci = JSTACK_NO_BCI };

	*hash = (struct stack_hash){ 0 };
	if (!positions)
		hash->ignored = stack_hash_words(hash, &any_bci).rest;
	for (size_t i = 0; i < G_N_ELEMENTS(hash->keys); i++)
		hash->keys[i] = random_key();
	grow(hash, 0);
	hash->outer[0] = 0;
}

void stack_hash_clear(struct stack_hash *hash)
{
	g_free(hash->outer);
	g_free(hash->spans);
}

static uint64_t add_frame(const struct stack_hash *hash, uint64_t sum,
			  const struct jstack_frame *frame)
{
	struct frame_words words = stack_hash_words(hash, frame);

	return hash_mix(words.addr ^ sum, words.rest ^ hash->keys[0]);
}

/* Keeps the spans that lie before @root. Returns how many it already had. */
static size_t renew_spans(struct stack_hash *hash,
			  const struct jstack_frame *root, uint32_t nr_spans)
{
	const struct frame_span *span = (const struct frame_span *)root - 1;
	size_t same = 0, most = MIN(nr_spans, hash->nr_spans);

	while (same < most &&
	       !memcmp(&hash->spans[same], span - same, sizeof(*span)))
		same++;
	for (size_t i = same; i < nr_spans; i++)
		memcpy(&hash->spans[i], span - i, sizeof(*span));
	return same;
}

uint64_t stack_hash_of(struct stack_hash *hash,
		       const struct jstack_frame *frames, uint32_t nr_frames,
		       uint32_t end, uint64_t tag)
{
	const struct jstack_frame *frame = frames + nr_frames;
	uint64_t sum = hash_mix(hash->keys[1] ^ end, hash->keys[2]), *outer;
	struct stack_hash local;
	size_t same = 0;

	if (G_UNLIKELY(nr_frames > hash->room))
		grow(hash, nr_frames);
	if (sum != hash->outer[0])
		hash->nr_spans = 0;
	hash->outer[0] = sum;
	if (nr_frames >= SPAN_FRAMES)
		same = renew_spans(hash, frame, nr_frames / SPAN_FRAMES);
	hash->nr_spans = nr_frames / SPAN_FRAMES;

	local = *hash; /* which the stores below cannot alias */
	outer = &local.outer[same * SPAN_STEPS];
	sum = *outer;
	for (frame -= same * SPAN_FRAMES; frame - frames >= HASH_STEP;
	     *++outer = sum)
#pragma GCC unroll 4
		for (int i = 0; i < HASH_STEP; i++)
			sum = add_frame(&local, sum, --frame);
	while (frame > frames)
		sum = add_frame(&local, sum, --frame);
	return hash_mix(sum ^ local.keys[1], tag ^ local.keys[2]);
}
