#include "launch/porter.h"

int porter_open(const struct workspace *workspace)
{
    (void)workspace;
    return -1;
}

void porter_serve(int porter, const struct workspace *workspace)
{
    (void)porter, (void)workspace;
}
