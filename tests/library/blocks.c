/* Allocating, naming and freeing, and each way to get it wrong. */
#include "allocator/allocator.h"
#include "fake.h"
#include "faults.h"

static void host_memory_is_real_and_counted(void **state)
{
    (void)state;
    struct caulk_allocator *allocator;
    struct caulk_block a, b;
    assert_ok(caulk_allocator_create_host(NULL, &allocator));
    assert_ok(caulk_allocate(allocator, CAULK_REQUEST(.size = 300), &a));
    assert_ok(caulk_allocate(allocator, CAULK_REQUEST(.size = 1), &b));
    memset(a.address, 1, a.size);
    memset(b.address, 2, b.size);
    assert_int_equal(((char *)a.address)[299], 1);
    assert_int_equal((uintptr_t)b.address % 256, 0);
    assert_ok(caulk_free_address(allocator, 0, a.address));
    assert_ok(caulk_free(allocator, b.id));
    assert_ok(caulk_trim(allocator, CAULK_ALL_DEVICES));
    struct caulk_stats stats = stats_of(allocator, 0);
    assert_memory_equal(&stats,
                        &CAULK_SIZED(caulk_stats, .peak_requested = 301, .peak_handed_out = 768,
                                     .peak_reserved = 2 * MIB, .backend_allocations = 1, .backend_frees = 1),
                        sizeof stats);
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 1, .stream = &a), &a),
                 CAULK_ERROR_UNSUPPORTED, "no fences");
    assert_int_equal(caulk_allocator_destroy(allocator), 0);
}

static void bad_requests_name_their_cause(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block block;
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 0), &block), CAULK_ERROR_INVALID, "0 bytes");
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = SIZE_MAX), &block), CAULK_ERROR_INVALID,
                 "bytes");
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 1, .device = 2), &block),
                 CAULK_ERROR_NO_DEVICE, "no device 2");
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 1, .device = -1), &block),
                 CAULK_ERROR_NO_DEVICE, "no device -1");
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 1, .memory = 3), &block),
                 CAULK_ERROR_INVALID, "kind of memory");
    assert_fails(caulk_allocate(allocator, NULL, &block), CAULK_ERROR_INVALID, "caulk_request is NULL");
    assert_fails(caulk_allocate(allocator, CAULK_REQUEST(.size = 1), NULL), CAULK_ERROR_INVALID,
                 "block is NULL");
    assert_fails(caulk_allocate(NULL, CAULK_REQUEST(.size = 1), &block), CAULK_ERROR_INVALID,
                 "allocator is NULL");
    assert_fails(caulk_acquire(allocator, NULL, CAULK_REQUEST(.size = 1), &block), CAULK_ERROR_INVALID,
                 "key is NULL");
    assert_fails(caulk_trim(allocator, -2), CAULK_ERROR_NO_DEVICE, "no device -2");
    assert_contains(fake.log[CAULK_LOG_ERROR], "no device 2");
    assert_int_equal(fake.devices[0].calls, 0);
    fake_finish(allocator);
}

static void structs_from_older_and_newer_headers_work(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block block;
    struct caulk_request old = {
        .struct_size = offsetof(struct caulk_request, device), .size = 8, .device = 99};
    assert_ok(caulk_acquire(allocator, "k", &old, &block));
    struct {
        struct caulk_request request;
        size_t added;
    } newer = {{.struct_size = sizeof newer, .size = 8}, 0};
    assert_ok(caulk_acquire(allocator, "k", &newer.request, &block));
    newer.added = 1;
    assert_fails(caulk_allocate(allocator, &newer.request, &block), CAULK_ERROR_UNSUPPORTED, "too old");
    old.struct_size = 0;
    assert_fails(caulk_allocate(allocator, &old, &block), CAULK_ERROR_INVALID, "struct_size is 0");

    struct caulk_stats stats = {.struct_size = offsetof(struct caulk_stats, peak_requested),
                                .peak_requested = 77};
    assert_ok(caulk_get_stats(allocator, 0, &stats));
    assert_true(stats.requested == 8 && stats.peak_requested == 77);
    assert_int_equal(caulk_allocator_destroy(allocator), 1);
}

static void double_and_foreign_frees_never_reach_the_back_end(void **state)
{
    (void)state;
    struct caulk_allocator_options options = fake_start();
    options.flags = CAULK_NO_POOL;
    struct caulk_allocator *allocator = fake_allocator(&options);
    struct caulk_allocator *other;
    struct caulk_block foreign;
    assert_ok(caulk_allocator_create_host(NULL, &other));
    assert_ok(caulk_allocate(other, CAULK_REQUEST(.size = 64), &foreign));
    struct caulk_block freed = allocate_ok(allocator, CAULK_REQUEST(.size = 64));
    assert_fails(caulk_free(allocator, foreign.id), CAULK_ERROR_NOT_FOUND, "not this allocator's");
    assert_ok(caulk_free(allocator, freed.id));
    struct caulk_block live = allocate_ok(allocator, CAULK_REQUEST(.size = 64));

    long calls = fake.devices[0].calls;
    assert_fails(caulk_free(allocator, freed.id), CAULK_ERROR_NOT_FOUND, "already freed");
    assert_fails(caulk_free(allocator, live.address), CAULK_ERROR_NOT_FOUND, "already freed");
    assert_fails(caulk_free_address(allocator, 0, freed.address), CAULK_ERROR_NOT_FOUND, "already freed");
    assert_fails(caulk_free_address(allocator, 0, (char *)live.address + 1), CAULK_ERROR_NOT_FOUND,
                 "starts at");
    assert_fails(caulk_free_address(allocator, 1, live.address), CAULK_ERROR_NOT_FOUND, "device 1");
    assert_ok(caulk_free(allocator, NULL));
    assert_ok(caulk_free_address(allocator, 0, NULL));
    caulk_destroy_block(freed.id, allocator);
    assert_contains(fake.log[CAULK_LOG_WARNING], "already freed");
    assert_int_equal(fake.devices[0].calls + fake.devices[1].calls, calls);

    caulk_destroy_block(live.id, allocator);
    caulk_destroy_block(foreign.id, other);
    assert_int_equal(caulk_allocator_destroy(other), 0);
    fake_finish(allocator);
}

static void a_key_is_one_block_on_each_device(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block first, again, elsewhere, seen;
    char key[] = "weights";
    assert_ok(caulk_acquire(allocator, key, CAULK_REQUEST(.size = 100), &first));
    key[0] = 'h';
    assert_ok(caulk_acquire(allocator, "weights", CAULK_REQUEST(.size = 50), &again));
    assert_ok(caulk_acquire(allocator, "weights", CAULK_REQUEST(.size = 200, .device = 1), &elsewhere));
    assert_memory_equal(&first, &again, sizeof first);
    assert_ptr_not_equal(first.address, elsewhere.address);

    assert_fails(caulk_acquire(allocator, "weights", CAULK_REQUEST(.size = 101), &seen), CAULK_ERROR_CONFLICT,
                 "live with 100 bytes");
    assert_fails(
        caulk_acquire(allocator, "weights", CAULK_REQUEST(.size = 1, .memory = CAULK_MEMORY_PINNED), &seen),
        CAULK_ERROR_CONFLICT, "pinned");
    assert_fails(caulk_free_address(allocator, 0, first.address), CAULK_ERROR_NAMED, "'weights'");
    assert_fails(caulk_release(allocator, 0, key), CAULK_ERROR_NOT_FOUND, "'heights'");
    assert_fails(caulk_release(allocator, 2, "weights"), CAULK_ERROR_NO_DEVICE, "no device 2");

    assert_ok(caulk_release(allocator, 0, "weights"));
    assert_ok(caulk_lookup(allocator, 0, "weights", &seen));
    assert_true(seen.address == first.address && seen.size == 100 && !seen.id);
    assert_ok(caulk_free(allocator, first.id));
    assert_fails(caulk_lookup(allocator, 0, "weights", &seen), CAULK_ERROR_NOT_FOUND, "'weights'");
    assert_ok(caulk_release(allocator, 1, "weights"));
    fake_finish(allocator);
}

static void a_count_does_not_overflow(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block block;
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 1), &block));
    struct record *record = caulki_ledger_find_key(&allocator->devices[0].ledger, "k", false);
    record->references = UINT32_MAX - 1;
    assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 1), &block));
    assert_fails(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 1), &block), CAULK_ERROR_OVERFLOW,
                 "too many");
    assert_int_equal(record->references, UINT32_MAX);
    assert_int_equal(caulk_allocator_destroy(allocator), 1);
}

static void many_keys_are_found_and_old_purposes_forgotten(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block block;
    char text[16];
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(text, sizeof text, "%zu", i);
        assert_ok(caulk_acquire(allocator, text, CAULK_REQUEST(.size = i + 1), &block));
        assert_ok(
            caulk_free(allocator, allocate_ok(allocator, CAULK_REQUEST(.size = 1, .purpose = text)).id));
    }
    assert_true(allocator->devices[0].ledger.purposes.table.count < 1000);
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(text, sizeof text, "%zu", i * 7 % COUNT);
        assert_ok(caulk_lookup(allocator, 0, text, &block));
        assert_int_equal(block.size, i * 7 % COUNT + 1);
        assert_ok(caulk_release(allocator, 0, text));
    }
    fake_finish(allocator);
}

static void freeing_by_address_needs_no_host_memory(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    struct caulk_block block = allocate_ok(allocator, CAULK_REQUEST(.size = 1));
    fail_call(1);
    assert_ok(caulk_free_address(allocator, 0, block.address));
    assert_false(fault_is_pending());
    fake_finish(allocator);
}

int test_blocks(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_memory_is_real_and_counted),
        cmocka_unit_test(bad_requests_name_their_cause),
        cmocka_unit_test(structs_from_older_and_newer_headers_work),
        cmocka_unit_test(double_and_foreign_frees_never_reach_the_back_end),
        cmocka_unit_test(a_key_is_one_block_on_each_device),
        cmocka_unit_test(a_count_does_not_overflow),
        cmocka_unit_test(many_keys_are_found_and_old_purposes_forgotten),
        cmocka_unit_test(freeing_by_address_needs_no_host_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
