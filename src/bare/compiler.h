/* Attributes and small macros that every part of caulk uses. */
#pragma once

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define COLD __attribute__((cold, noinline))
#define INLINE inline __attribute__((always_inline))
#define APART __attribute__((noinline))
#define HOT_PATH __attribute__((flatten)) /* takes in all that it calls, unless COLD or APART */
#define EXPORTED __attribute__((visibility("default")))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))

#define CACHE_LINE 64

/* Shared memory holds plain integers, so that a reader can copy records; these order the accesses. */
#define load_relaxed(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_relaxed(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define fetch_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_ACQ_REL)
#define compare_swap(place, expected, value) __sync_bool_compare_and_swap(place, expected, value)
