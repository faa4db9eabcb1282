/*
 * Random calls, compared with a plain list of blocks. Then the same with each call that can fail failing in
 * turn.
 */
#include "fake.h"
#include "faults.h"
#include "invariants.h"

enum { MOST_BLOCKS = 96, KEYS = 6, CAPACITY = 160 * MIB };

static struct entry {
    struct caulk_request request;
    struct caulk_block block;
    const char *key;
    unsigned references;
    bool dead;
} entries[MOST_BLOCKS];
static size_t entry_count;
static struct caulk_allocator *allocator;
static uint64_t seed;
static bool fault_was_pending;
static void *stale_id;

static const char *const keys[KEYS] = {"", "a", "b", "weights", "a key that is longer than one word", "bias"};

/* Whether the call worked. Only an injected fault excuses a result that the model did not expect. */
static bool expect(int result, int expected)
{
    bool struck = fault_was_pending && !fault_is_pending();
    CHECK(result == expected ||
          (struck && (result == CAULK_ERROR_BACKEND || result == CAULK_ERROR_HOST_MEMORY)));
    CHECK(result != CAULK_ERROR_BACKEND || strstr(caulk_error_message(), "injected"));
    CHECK(result != CAULK_ERROR_HOST_MEMORY || strstr(caulk_error_message(), "no host memory"));
    return result == 0;
}

static struct entry *find_key(int device, const char *key, bool dead)
{
    for (struct entry *entry = entries; entry < entries + entry_count; entry++)
        if (entry->key == key && entry->request.device == device && entry->dead == dead)
            return entry;
    return NULL;
}

static void take(const char *key)
{
    char purpose[16];
    snprintf(purpose, sizeof purpose, "purpose %u", random_below(&seed, 200));
    struct caulk_request request = CAULK_SIZED(caulk_request, .purpose = purpose);
    request.size = 1 + random_below(&seed, 1U << (6 + random_below(&seed, 20)));
    request.device = (int)random_below(&seed, FAKE_DEVICES);
    request.memory = random_below(&seed, 2) ? CAULK_MEMORY_DEVICE : random_below(&seed, 3);
    request.stream = STREAM(random_below(&seed, FAKE_STREAMS));
    request.alignment = key || random_below(&seed, 4) ? 0 : 1U << random_below(&seed, 17);
    struct caulk_block block = {0};
    int result =
        key ? caulk_acquire(allocator, key, &request, &block) : caulk_allocate(allocator, &request, &block);
    CHECK(!result == !!block.id);

    struct entry *live = key ? find_key(request.device, key, false) : NULL;
    if (live) {
        bool fits = request.size <= live->request.size && request.memory == live->request.memory;
        if (expect(result, fits ? 0 : CAULK_ERROR_CONFLICT)) {
            CHECK(memcmp(&block, &live->block, sizeof block) == 0);
            live->references++;
        }
        return;
    }
    bool is_full =
        request.size + request.alignment + FAKE_PAGE > CAPACITY - fake.devices[request.device].used;
    if (!expect(result, result && is_full ? CAULK_ERROR_OUT_OF_MEMORY : 0))
        return;
    fake_check_block(&request, &block);
    for (const struct entry *other = entries; other < entries + entry_count; other++)
        CHECK(other->block.id != block.id &&
              (other->dead || !overlap(span_of(&other->block), span_of(&block))));
    entries[entry_count++] = (struct entry){request, block, key, 1, false};
}

/* Whether a free by address or key could mean another entry. The test of resets covers that. */
static bool is_ambiguous(const struct entry *entry)
{
    for (const struct entry *other = entries; other < entries + entry_count; other++)
        if (other != entry && (other->block.address == entry->block.address ||
                               (entry->key && other->key == entry->key && (other->dead || entry->dead))))
            return true;
    return false;
}

static void give_back(struct entry *entry)
{
    int device = entry->request.device;
    if (!entry->dead)
        fake_queue_work(device, entry->request.stream, &entry->block);
    void *other = STREAM(random_below(&seed, 4 * FAKE_STREAMS));
    if (!entry->dead && other < STREAM(FAKE_STREAMS) &&
        expect(caulk_use_on_stream(allocator, entry->block.id, other), 0))
        fake_queue_work(device, other, &entry->block);
    long calls = fake.devices[device].calls;
    int result;
    if (is_ambiguous(entry) || random_below(&seed, 2)) {
        result = caulk_free(allocator, entry->block.id);
    } else if (entry->key) {
        CHECK(caulk_free_address(allocator, device, entry->block.address) == CAULK_ERROR_NAMED);
        result = caulk_release(allocator, device, entry->key);
    } else {
        result = caulk_free_address(allocator, device, entry->block.address);
    }
    CHECK(!entry->dead || (result == 0 && fake.devices[device].calls == calls));
    if (expect(result, 0) && --entry->references == 0) {
        stale_id = entry->block.id;
        *entry = entries[--entry_count];
    }
}

static void look_up(int device, const char *key)
{
    const struct entry *live = find_key(device, key, false);
    struct caulk_block block = {0};
    int expected = live ? 0 : find_key(device, key, true) ? CAULK_ERROR_DEVICE_LOST : CAULK_ERROR_NOT_FOUND;
    CHECK(caulk_lookup(allocator, device, key, &block) == expected);
    CHECK(!live || (block.address == live->block.address && block.size == live->block.size && !block.id));
}

static void prepare_teardown(int device)
{
    fake.devices[device].tearing_down = true;
    for (size_t i = entry_count; i-- > 0;) {
        if (entries[i].request.device == device) {
            for (int stream = 0; stream < FAKE_STREAMS; stream++)
                fake_run_stream(device, STREAM(stream));
            stale_id = entries[i].block.id;
            entries[i] = entries[--entry_count];
        }
    }
}

static void step(void)
{
    int device = (int)random_below(&seed, FAKE_DEVICES);
    const char *key = keys[random_below(&seed, KEYS)];
    uint32_t choice = random_below(&seed, 200);
    if (choice < 170 && random_below(&seed, MOST_BLOCKS) >= entry_count) {
        take(choice < 50 ? key : NULL);
    } else if (choice < 170) {
        give_back(&entries[random_below(&seed, (uint32_t)entry_count)]);
    } else if (choice < 184) {
        fake_run_stream(device, STREAM(random_below(&seed, FAKE_STREAMS)));
    } else if (choice < 194) {
        CHECK(!stale_id || caulk_free(allocator, stale_id) == CAULK_ERROR_NOT_FOUND);
    } else if (choice < 198) {
        expect(caulk_trim(allocator, device), 0);
    } else if (choice < 199) {
        fake_reset(device);
        for (struct entry *entry = entries; entry < entries + entry_count; entry++)
            entry->dead |= entry->request.device == device;
    } else {
        prepare_teardown(device);
        CHECK(caulk_clear(allocator, device) == 0 && !fake.devices[device].used);
        fake.devices[device].tearing_down = false;
    }
    look_up(device, key);
}

static void compare_totals(int device)
{
    size_t requested = 0;
    size_t blocks = 0;
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        if (entry->request.device == device && !entry->dead) {
            requested += entry->request.size;
            blocks++;
        }
    }
    struct caulk_stats stats = stats_of(allocator, device);
    CHECK(stats.requested == requested && stats.blocks == blocks &&
          stats.reserved == fake.devices[device].used);
    CHECK(stats.requested <= stats.handed_out && stats.handed_out <= stats.reserved);
}

/* Returns whether the fault struck. */
static bool run(uint64_t first_seed, uint64_t flags, int steps, long fault)
{
    struct caulk_allocator_options options = fake_start();
    options.flags = flags;
    for (int device = 0; device < FAKE_DEVICES; device++)
        fake.devices[device].capacity = CAPACITY;
    seed = first_seed;
    stale_id = NULL;
    fail_call(fault);
    fault_was_pending = fault_is_pending();
    if (!expect(caulk_allocator_create(&fake.backend, &options, &allocator), 0))
        return true;
    while (steps--) {
        fault_was_pending = fault_is_pending();
        step();
        check_invariants(allocator);
        for (int device = 0; device < FAKE_DEVICES; device++)
            compare_totals(device);
    }
    size_t live = entry_count;
    for (int device = 0; device < FAKE_DEVICES; device++)
        prepare_teardown(device);
    CHECK(caulk_allocator_destroy(allocator) == live && fake.closes == 1);
    bool struck = fault && !fault_is_pending();
    fail_call(0);
    return struck;
}

static const uint64_t FLAGS[] = {0, CAULK_NO_POOL, CAULK_VIRTUAL_MEMORY};

static void agrees_with_the_model(void **state)
{
    (void)state;
    for (uint64_t first_seed = 1; first_seed <= 8; first_seed++)
        assert_false(run(first_seed, FLAGS[first_seed % 3], 4000, 0));
}

static void survives_each_call_failing_in_turn(void **state)
{
    (void)state;
    for (uint64_t first_seed = 1; first_seed <= 3; first_seed++) {
        long fault = 1;
        while (run(first_seed, FLAGS[first_seed % 3], 200, fault))
            fault++;
        assert_true(fault > 100);
    }
}

int test_model(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_model),
                                       cmocka_unit_test(survives_each_call_failing_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
