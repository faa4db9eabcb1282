/* With -DLIBRARY, stands in for any library's CREATE and DESTROY. Without, it calls them. Usage: pair [fixed]
 */
#include <stdlib.h>

int CREATE(void **handle);
int DESTROY(void *handle);

#ifdef LIBRARY
int CREATE(void **handle)
{
    return !(*handle = malloc(1));
}

int DESTROY(void *handle)
{
    free(handle);
    return 0;
}
#else
int main(int count, char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 30; i++) {
        void *handle;
        if (CREATE(&handle) || (count > 1 && DESTROY(handle)))
            return 1;
    }
    return 0;
}
#endif
