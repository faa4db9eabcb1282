// The headers work in C++, and an exception closes a scope.
#include <caulk/caulk.h>
#include <cstdio>
#include <stdexcept>

CAULK_DEFINE_DESTROY(say, const char *, std::puts)

static void fail_half_way(caulk_allocator *allocator)
{
    CAULK_SCOPE(scope);
    static char text[] = "closed";
    caulk_scope_own(&scope, text, say, nullptr);
    caulk_request request{};
    request.struct_size = sizeof request;
    for (request.size = 64; true; request.size = 0) {
        caulk_block block;
        if (caulk_allocate(allocator, &request, &block))
            throw std::runtime_error(caulk_error_message());
        caulk_scope_own(&scope, block.id, caulk_destroy_block, allocator);
    }
}

int main()
{
    caulk_allocator *allocator = nullptr;
    if (caulk_allocator_create_host(nullptr, &allocator))
        return 1;
    try {
        fail_half_way(allocator);
    } catch (const std::runtime_error &error) {
        std::puts(error.what());
    }
    return caulk_allocator_destroy(allocator) != 0;
}
