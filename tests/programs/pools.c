/*
 * Pools and hosts of the API in dice.api, among many other handles.
 *
 * Usage: pools BYSTANDERS POOLS MEMBERS
 *
 * Prints the nanoseconds that ending the pools, and then as many hosts, took for each member.
 */
#include "dice.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static uint64_t latest = 0x100000;

static uint64_t make(function *call, uint64_t parent)
{
    uint64_t made;
    call(&(struct answer){.handle = latest += 64}, parent, 0, &made, NULL);
    return made;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void measure(function *make_parent, function *make_member, function *end, long parents, long members)
{
    uint64_t first = latest + 64;
    for (long i = 0; i < parents; i++)
        make(make_parent, 0);
    for (long i = 0; i < parents * members; i++)
        make(make_member, first + 64 * (uint64_t)(i / members));
    double start = now();
    for (long i = 0; i < parents; i++)
        make(end, first + 64 * (uint64_t)i);
    printf("%.1f\n", (now() - start) / (double)(parents * members));
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    for (long i = strtol(arguments[1], NULL, 10); i > 0; i--)
        make(die_make, 0);
    long parents = strtol(arguments[2], NULL, 10);
    long members = strtol(arguments[3], NULL, 10);
    measure(cup_make, bean_make, cup_free, parents, members);
    measure(board_make, die_make_on, board_free, parents, members);
    return 0;
}
