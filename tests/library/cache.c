/* The keyed cache. A key is one byte, and its value the address of that byte's entry in `alive`. */
#include "faults.h"
#include "suite.h"

enum { KEYS = 40, CAPACITY = 12, FAILS = 100, RECURSES, REPEATS, GIVES_NULL };

static struct caulk_cache *cache;
static bool alive[KEYS];
static int creates;

static int create(void *context, const void *key, size_t size, void **value)
{
    unsigned char number = *(const unsigned char *)key;
    if (number == RECURSES)
        return caulk_cache_acquire(cache, key, size, value);
    if (number == FAILS || fault_strikes())
        return -42;
    if (number > FAILS) {
        *value = number == REPEATS ? context : NULL;
        return 0;
    }
    assert_false(alive[number]);
    alive[number] = true;
    creates++;
    *value = &alive[number];
    return 0;
}

static void destroy(void *value, void *context)
{
    (void)context;
    assert_true(*(bool *)value);
    *(bool *)value = false;
}

static int open_cache(void)
{
    creates = 0;
    return caulk_cache_create(&CAULK_SIZED(caulk_cache_options, .capacity = CAPACITY, .create = create,
                                           .destroy = destroy, .context = alive),
                              &cache);
}

static int acquire(unsigned char key)
{
    void *value = NULL;
    int error = caulk_cache_acquire(cache, &key, 1, &value);
    assert_ptr_equal(value, error ? NULL : &alive[key]);
    return error;
}

static struct {
    int loans, idle_since;
    bool cached;
} model[KEYS];

static void evict_in_model(void)
{
    for (;;) {
        int count = 0;
        int oldest = -1;
        for (int key = 0; key < KEYS; key++) {
            count += model[key].cached;
            if (model[key].cached && !model[key].loans &&
                (oldest < 0 || model[key].idle_since < model[oldest].idle_since))
                oldest = key;
        }
        if (count <= CAPACITY || oldest < 0)
            return;
        model[oldest].cached = false;
    }
}

static void run_model(uint64_t seed, int steps)
{
    memset(model, 0, sizeof model);
    for (int step = 0; step < steps; step++) {
        unsigned char key = (unsigned char)random_below(&seed, KEYS);
        bool could_strike = fault_is_pending();
        if (model[key].loans && random_below(&seed, 8)) {
            caulk_destroy_loan(&alive[key], cache);
            model[key].loans--;
            model[key].idle_since = step;
        } else if (random_below(&seed, 5) < 2) {
            bool worked = acquire(key) == 0;
            assert_int_equal(worked, could_strike == fault_is_pending());
            model[key].loans += worked;
            model[key].cached |= worked;
        }
        evict_in_model();
        for (int i = 0; i < KEYS; i++)
            assert_int_equal(alive[i], model[i].cached);
    }
    for (int key = 0; key < KEYS; key++)
        while (model[key].loans--)
            assert_ok(caulk_cache_release(cache, &alive[key]));
    assert_ok(caulk_cache_destroy(cache));
    assert_null(memchr(alive, true, sizeof alive));
}

static void it_evicts_the_longest_idle_whatever_fails(void **state)
{
    (void)state;
    assert_ok(open_cache());
    run_model(1, 20000);
    long fault = 0;
    do {
        fail_call(++fault);
        if (open_cache() == 0)
            run_model(2, 300);
    } while (!fault_is_pending());
    fail_call(0);
    assert_true(fault > 50);
}

static void entries_in_use_outlast_the_bound_and_the_cache(void **state)
{
    (void)state;
    assert_ok(open_cache());
    for (int i = 0; i < 2 * KEYS; i++)
        assert_ok(acquire((unsigned char)(i % KEYS)));
    assert_int_equal(creates, KEYS);
    assert_fails(caulk_cache_destroy(cache), CAULK_ERROR_BUSY, "in use: 40");
    for (int i = 0; i < 2 * KEYS; i++)
        assert_ok(caulk_cache_release(cache, &alive[i % KEYS]));
    assert_true(!alive[KEYS - CAPACITY - 1] && alive[KEYS - CAPACITY]);
    assert_fails(caulk_cache_release(cache, &alive[KEYS - 1]), CAULK_ERROR_NOT_FOUND, "not on loan");
    assert_ok(caulk_cache_destroy(cache));
}

static void a_bad_create_is_an_error(void **state)
{
    (void)state;
    assert_fails(caulk_cache_create(&CAULK_SIZED(caulk_cache_options, .capacity = 1), &cache),
                 CAULK_ERROR_INVALID, "needs");
    assert_ok(open_cache());
    assert_ok(acquire(0));
    assert_fails(acquire(FAILS), -42, "create returned -42");
    assert_fails(acquire(RECURSES), CAULK_ERROR_BUSY, "the key that it is making");
    assert_fails(acquire(REPEATS), CAULK_ERROR_INVALID, "another key's value");
    assert_fails(acquire(GIVES_NULL), CAULK_ERROR_INVALID, "NULL");
    assert_ok(caulk_cache_release(cache, &alive[0]));
    assert_ok(caulk_cache_destroy(cache));
}

int test_cache(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_evicts_the_longest_idle_whatever_fails),
        cmocka_unit_test(entries_in_use_outlast_the_bound_and_the_cache),
        cmocka_unit_test(a_bad_create_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
