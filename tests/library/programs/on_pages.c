/* Virtual memory on the back end that is named. The vendors' are run dry. */
#include "common.h"

static size_t reserved(void)
{
    struct caulk_stats stats = {.struct_size = sizeof stats};
    OK(caulk_get_stats(allocator, 0, &stats));
    return stats.reserved;
}

int main(int count, char **arguments)
{
    const struct caulk_allocator_options *options =
        &CAULK_SIZED(caulk_allocator_options, .flags = CAULK_VIRTUAL_MEMORY);
    CHECK(count == 2);
    bool is_host = strcmp(arguments[1], "host") == 0;
    OK((is_host                             ? caulk_allocator_create_host
        : strcmp(arguments[1], "cuda") == 0 ? caulk_allocator_create_cuda
                                            : caulk_allocator_create_cann)(options, &allocator));
    struct caulk_block blocks[3];
    for (int i = 0; i < 3; i++) {
        blocks[i] = take(i == 1 ? 100 * MIB : 3 * MIB, 0, CAULK_MEMORY_DEVICE, NULL);
        if (is_host)
            memset(blocks[i].address, i + 1, blocks[i].size);
    }
    CHECK(reserved() == 106 * MIB && blocks[2].address == (char *)blocks[0].address + 103 * MIB);
    OK(caulk_free(allocator, blocks[1].id));
    OK(caulk_trim(allocator, 0));
    CHECK(reserved() == 8 * MIB);
    CHECK(!is_host || (((char *)blocks[0].address)[3 * MIB - 1] == 1 && *(char *)blocks[2].address == 3));
    blocks[1] = take(50 * MIB, 0, CAULK_MEMORY_DEVICE, NULL);
    CHECK(blocks[1].address == (char *)blocks[0].address + 3 * MIB);
    if (is_host)
        memset(blocks[1].address, 0, blocks[1].size);
    for (int i = 0; i < 3; i++)
        OK(caulk_free(allocator, blocks[i].id));
    OK(caulk_trim(allocator, 0));
    CHECK(reserved() == 0);

    OK(caulk_allocate(allocator, CAULK_REQUEST(.size = 1, .owner = 7), &blocks[0]));
    OK(caulk_free(allocator, blocks[0].id));
    finish();
    return 0;
}
