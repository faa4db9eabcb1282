/* What only AArch64 can get wrong in a hooked call. It prints the same with and without caulk. */
#include "registers.h"
#include "scenario.h"

#include <csignal>
#include <cstdint>
#include <link.h>
#include <stdexcept>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static token_t token;

static void print_large(struct large large)
{
    for (long word : large.words)
        printf("%ld\n", word);
}

/* The first hooked call also runs libc's code, which uses the vector registers. */
static void every_register()
{
    vector_t sum =
        eight_vectors(vector_t{1, 2}, vector_t{3, 4}, vector_t{5, 6}, vector_t{7, 8}, vector_t{9, 10},
                      vector_t{11, 12}, vector_t{13, 14}, vector_t{15, 16}, &token);
    struct quad quad = four_doubles(1, 2, 3, 4, &token);
    struct pair pair = pair_result(100, 23, &token);
    printf("%a %a\n%a %a %a %a\n", sum[0], sum[1], quad.a, quad.b, quad.c, quad.d);
    printf("%ld %ld\n", pair.first, pair.second);
    printf("%ld\n", many_words(1, 2, 3, 4, 5, 6, 7, 8, 9, 777, &token));
    printf("%lx\n", chosen_at_load(&token));
    print_large(large_result(13, &token));
    /* This one has no row, so the thunk jumps to it. */
    print_large(reinterpret_cast<decltype(&large_result)>(find_function("passed_on"))(17, &token));
}

static void throw_up()
{
    throw std::runtime_error("thrown");
}

static NOINLINE void leak()
{
    pair_result(1, 2, &token);
    __asm__ volatile("");
}

static void exception()
{
    try {
        calls_back(throw_up);
    } catch (const std::runtime_error &error) {
        puts(error.what());
    }
    leak();
}

static void on_trap(int, siginfo_t *, void *context)
{
    leak();
    static_cast<ucontext_t *>(context)->uc_mcontext.pc += 4;
}

static NOINLINE void leaf()
{
    __asm__ volatile("brk #0");
}

static void signal_in_leaf()
{
    struct sigaction action = {};
    action.sa_sigaction = on_trap;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    leaf();
    puts("resumed");
}

/* The dynamic linker does this only where the C library's start-up files were built for BTI too. */
static int guard_code(dl_phdr_info *module, size_t, void *)
{
    auto page = static_cast<uintptr_t>(getpagesize());
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr &segment = module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment.p_vaddr;
        bool wanted =
            strstr(module->dlpi_name, "libregisters") || strstr(module->dlpi_name, "libcaulk-agent");
        if (wanted && segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            CHECK(mprotect(reinterpret_cast<void *>(start & -page), start % page + segment.p_memsz,
                           PROT_READ | PROT_EXEC | PROT_BTI) == 0);
    }
    return 0;
}

static void guarded_pages()
{
    dl_iterate_phdr(guard_code, nullptr);
    every_register();
    fflush(stdout);
    _exit(0); /* Those files have destructors without landing pads. */
}

/* Proves that the guard of guarded_pages is enforced. */
static void missed_landing_pad()
{
    dl_iterate_phdr(guard_code, nullptr);
    reinterpret_cast<decltype(&pair_result)>(reinterpret_cast<uintptr_t>(&pair_result) + 4)(1, 2, &token);
    _exit(0);
}

static void features()
{
    printf("%s %s\n", getauxval(AT_HWCAP) & HWCAP_PACA ? "pac" : "",
           getauxval(AT_HWCAP2) & HWCAP2_BTI ? "bti" : "");
    printf("%d\n", getpagesize());
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"every_register", every_register},
                                                {"exception", exception},
                                                {"signal_in_leaf", signal_in_leaf},
                                                {"guarded_pages", guarded_pages},
                                                {"missed_landing_pad", missed_landing_pad},
                                                {"features", features},
                                                {nullptr, nullptr}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
