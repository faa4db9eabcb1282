#include "symbols/demangle.h"

#include "base/memory.h"
#include "unit.h"

static void names_read_as_in_the_source(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"upload", "upload"},
        {"upload.constprop.0.cold", "upload"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_Zjunk", "_Zjunk"},
        {"_ZNK3gpu4Pool4growEi.isra.0", "gpu::Pool::grow"},
        {"_Z4makeIiESt4pairIT_jEPFviE", "make<int>"},
        {"_ZN12_GLOBAL__N_14loadEv", "(anonymous namespace)::load"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
        {"_ZZNK1A1fEvENKUlvE_clEv", "A::f() const::{lambda()#1}::operator()"},
        {"_ZN1AnwEm", "A::operator new"},
        {"_ZN1AlsIiEEvT_", "A::operator<< <int>"},
        {"_Z4nameB5cxx11v", "name"},
        {"_ZN1r4main28_$u7b$$u7b$closure$u7d$$u7d$17hbf850bcb39c1c9cdE", "r::main::{{closure}}"},
        {"_ZN43_$LT$r..Pool$u20$as$u20$core..ops..Drop$GT$4drop17h0123456789abcdefE",
         "<r::Pool as core::ops::Drop>::drop"},
        {"_RNvNtCs1234_3gpu4pool4grow", "gpu::pool::grow"},
        {"_RINvCs1234_3gpu4makelEB2_.llvm.42", "gpu::make::<i32>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = demangle(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_read_as_in_the_source)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
