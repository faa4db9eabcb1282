/* The library's unit tests are one program, with a group of tests for each file. */
#pragma once

#include "../programs/check.h"
#include "../unit/unit.h"

#include <caulk/caulk.h>
#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

#define assert_ok(call) assert_int_equal(call, 0)
#define assert_contains(text, part) (strstr(text, part) ? (void)0 : check_failed(__FILE__, __LINE__, text))
#define assert_fails(call, error, cause)                                                                     \
    do {                                                                                                     \
        assert_int_equal(call, error);                                                                       \
        assert_contains(caulk_error_message(), cause);                                                       \
    } while (0)

int test_blocks(void);
int test_cache(void);
int test_late_streams(void);
int test_model(void);
int test_ownership(void);
int test_plugged_pools(void);
int test_pooling(void);
int test_teardown(void);
int test_threads(void);
