/*
 * Runs those parts of the command's macOS port that need only POSIX, on any system.
 * Usage: PROGRAM places FILE UUID ADDRESS... | PROGRAM match PATTERN TEXT... | PROGRAM signals
 */
#include "base/extended_match.h"
#include "base/signal_wait.h"
#include "check.h"
#include "symbols/symbols.h"

#include <string.h>
#include <unistd.h>

static void print_places(char **arguments)
{
    struct rec_module module = {.build_id_size = 16};
    for (size_t i = 0; i < module.build_id_size; i++)
        module.build_id[i] =
            (uint8_t)strtoul((char[]){arguments[1][2 * i], arguments[1][2 * i + 1], 0}, NULL, 16);
    const text_list no_folders = {0};
    struct symbols *symbols = symbols_new(&no_folders);
    struct binary *binary = symbols_binary(symbols, arguments[0], &module);
    puts(binary_state(binary) == BINARY_FOUND ? "found" : "not found");
    for (char **address = arguments + 2; *address; address++)
        vec_each (place, binary_places(binary, strtoull(*address, NULL, 16), NULL))
            printf("%s|%s|%d|%d\n", place->function ? place->function : "", place->file ? place->file : "",
                   place->line, place->inlined);
    symbols_free(symbols);
}

/* It ends by the last signal, which comes when nobody waits any more. */
static void wait_for_signals(void)
{
    const struct timespec now = {0};
    sigset_t all;
    siginfo_t info;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    CHECK(signal_wait(&all, &info, &now) == -1);
    kill(getpid(), SIGUSR1);
    kill(getpid(), SIGTERM);
    int first = signal_wait(&all, &info, &now);
    CHECK(info.si_signo == first && info.si_pid == getpid() && info.si_code <= 0);
    CHECK(first + signal_wait(&all, NULL, &now) == SIGUSR1 + SIGTERM);
    if (fork() == 0)
        _exit(usleep(50000));
    CHECK(signal_wait(&all, &info, &(struct timespec){.tv_sec = 60}) == SIGCHLD && info.si_code > 0);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    raise(SIGTERM);
}

int main(int count, char **arguments)
{
    CHECK(count >= 2);
    if (strcmp(arguments[1], "places") == 0)
        print_places(arguments + 2);
    else if (strcmp(arguments[1], "signals") == 0)
        wait_for_signals();
    else
        for (int i = 3; i < count; i++)
            putchar('0' + extended_match(arguments[2], arguments[i]));
    return 0;
}
