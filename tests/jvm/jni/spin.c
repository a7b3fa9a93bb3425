// SPDX-License-Identifier: GPL-2.0
/* The native side of Scenes.nativeSpin: three frames, the innermost full of decoys. */
#include <stdint.h>

#define NR_DECOYS 32

/* A walk that scans the stack, or trusts a stale frame pointer, ends up here. */
__attribute__((noinline)) void *decoy(void)
{
	return __builtin_return_address(0);
}

__attribute__((noinline)) void *never_a_caller(void)
{
	void *volatile address = decoy();

	return address;
}

__attribute__((noinline)) uint64_t spin_inner(uint64_t rounds, void *address)
{
	void *volatile decoys[NR_DECOYS];
	uint64_t x = rounds;

	for (int i = 0; i < NR_DECOYS; i++)
		decoys[i] = address;
	while (rounds--)
		x = x * 6364136223846793005ULL + (x >> 29);
	return x + (uintptr_t)decoys[0];
}

__attribute__((noinline)) uint64_t spin_outer(uint64_t rounds)
{
	static void *address;

	if (!address)
		address = never_a_caller();
	return spin_inner(rounds, address) + 1;
}

int64_t Java_Scenes_nativeSpin(void *env, void *class, int64_t rounds)
{
	return (int64_t)spin_outer(rounds) + 1;
}
