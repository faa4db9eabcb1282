/* Usage: PROGRAM [GROUP] */
#include "suite.h"

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } groups[] = {
        {"blocks", test_blocks},   {"cache", test_cache},         {"late_streams", test_late_streams},
        {"model", test_model},     {"ownership", test_ownership}, {"plugged_pools", test_plugged_pools},
        {"pooling", test_pooling}, {"teardown", test_teardown},   {"threads", test_threads},
    };
    int ran = 0;
    int failed = 0;
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        if (count < 2 || strcmp(arguments[1], groups[i].name) == 0) {
            failed += groups[i].run();
            ran++;
        }
    }
    return failed || !ran;
}
