/* Makes handles with any library. Usage: pair LIBRARY CREATE [DESTROY] */
#include "check.h"

#include <dlfcn.h>

int main(int count, char **arguments)
{
    CHECK(count > 2);
    void *library = dlopen(arguments[1], RTLD_NOW);
    CHECK(library);
    int (*create)(void **) = dlsym(library, arguments[2]);
    int (*destroy)(void *) = count > 3 ? dlsym(library, arguments[3]) : NULL;
    for (int i = 0; i < 30; i++) {
        void *handle = NULL;
        CHECK(create && create(&handle) == 0 && handle); /* @create */
        CHECK(!destroy || destroy(handle) == 0);
    }
    return 0;
}
