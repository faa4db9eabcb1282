"""A program in which every name that reaches a report is as awkward as it can be."""

from harness import compile_program

MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;{0}[a](b)"
ODD = MARKUP + "\x1b[31m\u202e\udcff"
SHOWN = MARKUP + "\\x1b[31m\\xe2\\x80\\xae\\xff"

SOURCE = r"""
#include <dlfcn.h>
#include <stddef.h>
void odd(const char *purpose) __asm__("\"<b>&odd\"");
__attribute__((noinline)) void odd(const char *purpose)
{
    void (*allocated)(void *, long, size_t, int, const char *, const char *) =
        dlsym(RTLD_DEFAULT, "caulk_agent_allocated");
    for (long block = 1; block <= 30; block++)
        allocated(NULL, block, 64, 0, purpose, purpose); /* </script><!-- */
}
int main(int count, char **arguments) { odd(arguments[1]); return count - 2; }
"""


def command(folder):
    source = folder / (ODD.replace("/", "").replace('"', "") + " #?%.c")
    source.write_text(SOURCE)
    return compile_program(folder / "<i>app", source), ODD
