/* Many threads at once. They use CHECK, as cmocka's assertions are for one thread. */
#include "fake.h"
#include "invariants.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 4, STEPS = 5000, HELD = 16, KEYS = 8 };

static struct caulk_allocator *allocator;
static struct caulk_cache *cache;

static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_ok(pthread_create(&threads[i], NULL, work, (void *)(i + 1)));
    for (int i = 0; i < THREADS; i++)
        assert_ok(pthread_join(threads[i], NULL));
}

/* Two owners of one block would race on its bytes, which ThreadSanitizer sees even if the marks survive. */
static void *write_to_blocks(void *number)
{
    uint64_t seed = (uintptr_t)number;
    char mark = (char)seed;
    struct caulk_block held[HELD] = {0};
    for (int step = 0; step < STEPS; step++) {
        struct caulk_block *block = &held[random_below(&seed, HELD)];
        char *bytes = block->address;
        CHECK(!bytes || (bytes[0] == mark && bytes[block->size - 1] == mark));
        CHECK((step % 2 ? caulk_free(allocator, block->id) : caulk_free_address(allocator, 0, bytes)) == 0);
        CHECK(caulk_allocate(allocator, CAULK_REQUEST(.size = 1 + random_below(&seed, 4096)), block) == 0);
        memset(block->address, mark, block->size);
    }
    for (int i = 0; i < HELD; i++)
        CHECK(caulk_free(allocator, held[i].id) == 0);
    return NULL;
}

static void blocks_have_one_owner(void **state)
{
    (void)state;
    assert_ok(caulk_allocator_create_host(NULL, &allocator));
    run_threads(write_to_blocks);
    check_invariants(allocator);
    assert_int_equal(caulk_allocator_destroy(allocator), 0);
}

static void trim_all(void *context, int device, size_t size)
{
    (void)context, (void)device, (void)size;
    CHECK(caulk_trim(allocator, CAULK_ALL_DEVICES) == 0);
}

static void *share_keys(void *number)
{
    uint64_t seed = (uintptr_t)number;
    for (int step = 0; step < STEPS; step++) {
        char key[] = {(char)('a' + random_below(&seed, KEYS)), '\0'};
        int device = (int)random_below(&seed, FAKE_DEVICES);
        struct caulk_block block, seen;
        int error = caulk_acquire(allocator, key,
                                  CAULK_REQUEST(.size = (size_t)(key[0] - 'a' + 1) * MIB, .device = device,
                                                .memory = key[0] % 3, .purpose = key,
                                                .stream = STREAM(step % FAKE_STREAMS)),
                                  &block);
        if (error) {
            CHECK(error == CAULK_ERROR_OUT_OF_MEMORY && strstr(caulk_error_message(), "the limit"));
            continue;
        }
        if (step % 64 == 0)
            check_invariants(allocator);
        sched_yield();
        CHECK(caulk_lookup(allocator, device, key, &seen) == 0 && seen.address == block.address);
        CHECK(stats_of(allocator, device).blocks > 0 && caulk_release(allocator, device, key) == 0);
    }
    return NULL;
}

static void keys_are_shared_under_a_tight_limit(void **state)
{
    (void)state;
    fake_start();
    allocator =
        fake_allocator(&CAULK_SIZED(caulk_allocator_options, .limit = 14 * MIB, .out_of_memory = trim_all));
    run_threads(share_keys);
    fake_finish(allocator);
}

static atomic_int being_made[KEYS];

static int create(void *context, const void *key, size_t size, void **value)
{
    (void)context;
    uint32_t number = *(const uint32_t *)key;
    CHECK(atomic_fetch_add(&being_made[number], 1) == 0);
    sched_yield();
    CHECK((*value = malloc(size)));
    memcpy(*value, key, size);
    atomic_fetch_sub(&being_made[number], 1);
    return 0;
}

CAULK_DEFINE_DESTROY(destroy, void *, free)

static void *borrow(void *number)
{
    uint64_t seed = (uintptr_t)number;
    for (int step = 0; step < STEPS; step++) {
        uint32_t key = random_below(&seed, KEYS);
        void *value;
        CHECK(caulk_cache_acquire(cache, &key, sizeof key, &value) == 0);
        sched_yield();
        CHECK(*(uint32_t *)value == key && caulk_cache_release(cache, value) == 0);
    }
    return NULL;
}

static void the_cache_makes_a_key_once_and_keeps_what_is_lent(void **state)
{
    (void)state;
    assert_ok(caulk_cache_create(
        &CAULK_SIZED(caulk_cache_options, .capacity = 2, .create = create, .destroy = destroy), &cache));
    run_threads(borrow);
    assert_ok(caulk_cache_destroy(cache));
}

int test_threads(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_have_one_owner),
        cmocka_unit_test(keys_are_shared_under_a_tight_limit),
        cmocka_unit_test(the_cache_makes_a_key_once_and_keeps_what_is_lent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
