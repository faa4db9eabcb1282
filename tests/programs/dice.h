/* A made-up API whose caller decides every answer, so that each run has the same handles. */
#pragma once

#include <stdint.h>

struct answer {
    int status;
    uint64_t handle;
    void (*meanwhile)(void);
};

typedef uint64_t function(const struct answer *answer, uint64_t first, uint64_t second, uint64_t *made,
                          void *null);

/* With how often each is called. */
/* clang-format off */
#define FUNCTIONS(X) \
    X(die_make, 30) X(die_make_on, 10) X(die_free, 30) X(die_free_on, 10) X(die_free_at, 5) \
    X(die_free_either, 5) X(die_free_last, 1) X(die_retain, 2) X(die_roll, 10) X(die_load, 3) \
    X(die_bind, 3) X(die_pass, 5) X(die_keep, 1) X(die_lend, 1) X(die_swap, 5) \
    X(die_wrap, 5) X(chip_open, 5) X(chip_free, 10) X(card_free, 5) X(card_show, 3) \
    X(board_make, 2) X(board_free, 1) X(cup_make, 1) X(cup_free, 1) X(bean_make, 2) \
    X(bean_free, 2) X(seat_make, 2) X(seat_free, 2) X(table_select, 1) X(table_reset, 1) \
    X(table_show, 1) X(table_cache, 1) X(table_uncache, 4) X(card_add, 15) X(card_clear, 1) \
    X(card_deal, 5) X(chip_set, 5) X(chip_cut, 3) X(die_stack, 5) X(table_wait, 2)
/* clang-format on */

#define DECLARE(name, weight) function name;
FUNCTIONS(DECLARE)
