/* Leaks enough widgets that the recording has to grow several times. */
#include "check.h"
#include "widget.h"

int main(void)
{
    for (int i = 0; i < 30000; i++)
        CHECK(widget_open("leaked")); /* @leak */
    return 0;
}
