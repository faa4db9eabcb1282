/* Clearing, destroying, and devices that die under the allocator. */
#include "fake.h"

static void clearing_one_device_leaves_the_other(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block gone, kept;
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 8), &gone));
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 8, .device = 1), &kept));
    assert_ok(caulk_clear(allocator, 0));
    assert_true(fake.devices[0].used == 0 && fake.devices[1].used > 0);
    assert_ok(caulk_lookup(allocator, 1, "k", &kept));

    struct caulk_block again;
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 64), &again));
    assert_fails(caulk_free(allocator, gone.id), CAULK_ERROR_NOT_FOUND, "already freed");
    assert_ok(caulk_clear(allocator, CAULK_ALL_DEVICES));
    fake_finish(allocator);
}

static void destroying_lists_what_was_live(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block block = allocate_ok(allocator, CAULK_REQUEST(.size = 10, .purpose = "scratch"));
    assert_ok(caulk_acquire(
        allocator, "layer 3",
        CAULK_REQUEST(.size = 20, .device = 1, .memory = CAULK_MEMORY_MANAGED, .purpose = "weights"),
        &block));
    assert_int_equal(caulk_allocator_destroy(allocator), 2);
    assert_string_equal(
        fake.log[CAULK_LOG_WARNING],
        "device 0: 10 bytes of device memory were never freed: scratch\n"
        "device 1: 20 bytes of managed memory were never freed: weights, under the key layer 3\n");
    assert_contains(fake.log[CAULK_LOG_DEBUG], "device 1: returned 2097152 bytes of managed memory");
    assert_int_equal(fake.devices[0].used + fake.devices[1].used, 0);
}

static void what_died_in_a_reset_can_be_freed_once(void **state)
{
    (void)state;
    for (int told = 0; told < 2; told++) {
        struct caulk_allocator_options options = fake_start();
        if (told)
            fake.backend.was_reset = NULL;
        struct caulk_allocator *allocator = fake_allocator(&options);
        struct caulk_block dead = allocate_ok(allocator, CAULK_REQUEST(.size = 48));
        struct caulk_block kept = allocate_ok(allocator, CAULK_REQUEST(.size = 48, .device = 1));
        long calls = fake.devices[0].calls;
        fake_reset(0);
        if (told)
            assert_ok(caulk_device_lost(allocator, 0));
        assert_ok(caulk_free_address(allocator, 0, dead.address));
        assert_fails(caulk_free_address(allocator, 0, dead.address), CAULK_ERROR_NOT_FOUND, "already freed");
        assert_int_equal(fake.devices[0].calls, calls);
        assert_true(stats_of(allocator, 0).reserved == 0 && stats_of(allocator, 1).blocks == 1);
        assert_ok(caulk_free(allocator, kept.id));
        fake_finish(allocator);
    }
}

static void a_stale_free_does_not_hit_the_new_owner(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block named;
    struct caulk_block dead = allocate_ok(allocator, CAULK_REQUEST(.size = 48));
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 8), &named));
    fake_reset(0);
    assert_fails(caulk_lookup(allocator, 0, "k", &named), CAULK_ERROR_DEVICE_LOST, "died with device 0");
    assert_ptr_equal(allocate_ok(allocator, CAULK_REQUEST(.size = 48)).address, dead.address);
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 16), &named));
    for (size_t left = 2; left-- > 0;) {
        assert_ok(caulk_free_address(allocator, 0, dead.address));
        assert_ok(caulk_release(allocator, 0, "k"));
        assert_int_equal(stats_of(allocator, 0).requested, left * 64);
    }
    fake_finish(allocator);
}

static void an_unloading_runtime_is_called_only_once(void **state)
{
    (void)state;
    for (uint64_t flags = 0; flags <= CAULK_NO_POOL; flags++) {
        struct caulk_allocator_options options = fake_start();
        options.flags = flags;
        struct caulk_allocator *allocator = fake_allocator(&options);
        struct caulk_block a = allocate_ok(allocator, CAULK_REQUEST(.size = 4 * MIB));
        struct caulk_block b = allocate_ok(allocator, CAULK_REQUEST(.size = 4 * MIB));
        long calls = fake.devices[0].calls;
        fake.devices[0].unloading = true;
        assert_ok(caulk_free(allocator, a.id));
        assert_ok(caulk_free(allocator, b.id));
        assert_fails(caulk_free(allocator, b.id), CAULK_ERROR_NOT_FOUND, "already freed");
        assert_int_equal(fake.devices[0].calls, calls + 1);
        assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 1), &a), CAULK_ERROR_DEVICE_LOST,
                     "unloading");
        assert_int_equal(caulk_allocator_destroy(allocator), 0);
    }
}

int test_teardown(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clearing_one_device_leaves_the_other),
        cmocka_unit_test(destroying_lists_what_was_live),
        cmocka_unit_test(what_died_in_a_reset_can_be_freed_once),
        cmocka_unit_test(a_stale_free_does_not_hit_the_new_owner),
        cmocka_unit_test(an_unloading_runtime_is_called_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
