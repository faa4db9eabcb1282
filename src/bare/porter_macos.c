#include "bare/porter.h"

#include <errno.h>

int porter_ask(const char *path, uint32_t creates)
{
    (void)path, (void)creates;
    return -ENOSYS;
}
