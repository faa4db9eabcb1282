/* Scopes and slots. The handles are letters, and destroying one writes it down. */
#include "fake.h"
#include "faults.h"

#define HANDLE(letter) ((void *)(uintptr_t)(letter))

static char destroyed[128];

static void write_down(char letter)
{
    destroyed[strlen(destroyed)] = letter;
}

CAULK_DEFINE_DESTROY(destroy_letter, char, write_down)

static void assert_destroyed(const char *letters)
{
    assert_string_equal(destroyed, letters);
    memset(destroyed, 0, sizeof destroyed);
}

static void own_all(struct caulk_scope *scope, const char *letters)
{
    for (; *letters; letters++)
        assert_ok(caulk_scope_own(scope, HANDLE(*letters), destroy_letter, NULL));
}

static void leave_by(int way)
{
    CAULK_SCOPE(outer);
    own_all(&outer, "ab");
    do {
        CAULK_SCOPE(inner);
        own_all(&inner, "c");
        if (way == 0)
            return;
        if (way == 1)
            break;
        if (way == 2)
            goto out;
        own_all(&inner, "d");
    } while (0);
    own_all(&outer, "e");
out:
    write_down('.');
}

static void every_way_out_releases_in_reverse(void **state)
{
    (void)state;
    static const char *const expected[] = {"cba", "c.eba", "c.ba", "dc.eba"};
    for (int way = 0; way < 4; way++) {
        leave_by(way);
        assert_destroyed(expected[way]);
    }
}

static void only_a_large_scope_needs_the_heap(void **state)
{
    (void)state;
    CAULK_SCOPE(scope);
    CAULK_SCOPE(other);
    fail_call(1);
    own_all(&scope, "abcdefghijklmnop");
    assert_ok(
        caulk_scope_own_container(&scope, HANDLE('P'), destroy_letter, NULL, (void *[]){HANDLE('p')}, 1));
    assert_fails(caulk_scope_own(&scope, HANDLE('q'), destroy_letter, NULL), CAULK_ERROR_HOST_MEMORY,
                 "scope");
    own_all(&other, "q");
    fail_call(1);
    assert_fails(caulk_scope_move(&other, HANDLE('q'), &scope), CAULK_ERROR_HOST_MEMORY, "scope");
    assert_ok(caulk_scope_move(&other, HANDLE('q'), &scope));
    own_all(&scope, "rstuvwxyz0123456789");
    assert_ok(caulk_scope_move(&scope, HANDLE('b'), NULL));
    caulk_scope_close(&other);
    caulk_scope_close(&scope);
    assert_destroyed("9876543210zyxwvutsrqPonmlkjihgfedca");
}

static void a_container_takes_all_its_members_or_none(void **state)
{
    (void)state;
    CAULK_SCOPE(scope);
    own_all(&scope, "akvz");
    void *members[] = {HANDLE('k'), NULL, HANDLE('v'), HANDLE('k')};
    assert_fails(caulk_scope_own_container(&scope, HANDLE('L'), destroy_letter, NULL, members, 4),
                 CAULK_ERROR_NOT_FOUND, "member 3");
    assert_ok(caulk_scope_own_container(&scope, NULL, destroy_letter, NULL, members, 3));
    assert_ok(caulk_scope_own_container(&scope, HANDLE('L'), destroy_letter, NULL, members, 3));
    assert_fails(caulk_scope_move(&scope, HANDLE('k'), NULL), CAULK_ERROR_NOT_FOUND, "not the scope's");
    assert_fails(caulk_scope_own(&scope, HANDLE('x'), NULL, NULL), CAULK_ERROR_INVALID, "NULL");
    assert_ok(caulk_scope_own(&scope, NULL, destroy_letter, NULL));
    caulk_scope_close(&scope);
    assert_destroyed("Lza");
}

static void scopes_own_blocks_and_references(void **state)
{
    (void)state;
    struct caulk_allocator *allocator = fake_allocator(NULL);
    {
        CAULK_SCOPE(scope);
        struct caulk_block block = allocate_ok(allocator, CAULK_REQUEST(.size = 1));
        assert_ok(caulk_scope_own(&scope, block.id, caulk_destroy_block, allocator));
        for (int i = 0; i < 2; i++) {
            assert_ok(caulk_acquire(allocator, "k", CAULK_REQUEST(.size = 1), &block));
            assert_ok(caulk_scope_own(&scope, block.id, caulk_destroy_block, allocator));
        }
        assert_int_equal(stats_of(allocator, 0).blocks, 2);
        assert_int_equal(caulk_release(allocator, 0, "absent"), CAULK_ERROR_NOT_FOUND);
    }
    assert_contains(caulk_error_message(), "'absent'");
    fake_finish(allocator);
}

static void a_slot_releases_what_it_held(void **state)
{
    (void)state;
    struct caulk_slot slot = {0};
    for (const char *letter = "abbc"; *letter; letter++)
        assert_ok(caulk_slot_store(&slot, HANDLE(*letter), destroy_letter, NULL));
    assert_fails(caulk_slot_store(&slot, HANDLE('x'), NULL, NULL), CAULK_ERROR_INVALID, "NULL");
    assert_destroyed("abb");
    assert_ptr_equal(caulk_slot_take(&slot), HANDLE('c'));
    assert_ok(caulk_slot_store(&slot, HANDLE('d'), destroy_letter, NULL));
    caulk_slot_clear(&slot);
    caulk_slot_clear(&slot);
    assert_destroyed("d");
}

int test_ownership(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_out_releases_in_reverse),
        cmocka_unit_test(only_a_large_scope_needs_the_heap),
        cmocka_unit_test(a_container_takes_all_its_members_or_none),
        cmocka_unit_test(scopes_own_blocks_and_references),
        cmocka_unit_test(a_slot_releases_what_it_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
