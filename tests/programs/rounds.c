/* Calls a function of a library for some rounds. Usage: rounds LIBRARY FUNCTION [faulty] */
#include "check.h"

#include <dlfcn.h>
#include <stdbool.h>

int main(int count, char **arguments)
{
    CHECK(count >= 3);
    void (*function)(int, bool) = (void (*)(int, bool))dlsym(dlopen(arguments[1], RTLD_NOW), arguments[2]);
    CHECK(function);
    for (int round = 0; round < 40; round++)
        function(round, count > 3); /* @round */
    return 0;
}
