/* Leaks enough widgets that the recording has to grow several times, and says which glibc it ran on. */
#include "check.h"
#include "widget.h"

#include <gnu/libc-version.h>

int main(void)
{
    printf("glibc %s\n", gnu_get_libc_version());
    for (int i = 0; i < 30000; i++)
        CHECK(widget_open("leaked")); /* @leak */
    return 0;
}
