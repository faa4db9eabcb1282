#include "bare/map.h"

#include "unit.h"

static void agrees_with_an_array(void **state)
{
    (void)state;
    enum { KEYS = 3000 };
    static uint32_t model[KEYS][2];
    struct map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 300000; step++) {
        uint64_t key = random_below(&seed, step < 1000 ? 3 : KEYS);
        uint32_t subkey = random_below(&seed, 2);
        assert_int_equal(map_get(&map, key * 4096, subkey), model[key][subkey]);
        if (model[key][subkey] && random_below(&seed, 3)) {
            map_remove(&map, map_find(&map, key * 4096, subkey));
            model[key][subkey] = 0;
        } else {
            assert_true(map_put(&map, key * 4096, subkey, step));
            model[key][subkey] = step;
        }
    }
    map_clear(&map);
    assert_int_equal(map_get(&map, 0, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
