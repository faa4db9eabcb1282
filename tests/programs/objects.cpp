/* C++ names, an exception through a hooked call, and Khronos's C++ bindings. */
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include "check.h"
#include "widget.h"

#include <CL/opencl.hpp>

#include <stdexcept>
#include <string>

namespace gpu
{
template <typename T> struct Pool {
    template <typename Name> NOINLINE T grow(const Name &name) const
    {
        T widget = widget_open(name.c_str()); /* @grow */
        CHECK(widget);
        return widget;
    }
};

namespace
{
inline __attribute__((always_inline)) void refill()
{
    CHECK(Pool<widget_t>().grow(std::string("leaked")));
}
} // namespace
} // namespace gpu

static void throw_up(void *)
{
    throw std::runtime_error("thrown");
}

int main(int count, char **arguments)
{
    std::string scenario = count > 1 ? arguments[1] : "";
    if (scenario == "bindings") {
        cl::Context context(CL_DEVICE_TYPE_CPU);
        static auto *buffer = new cl::Buffer(context, CL_MEM_READ_WRITE, 64); /* @bindings */
        cl::Buffer copy = *buffer;
        CHECK(copy());
        return 0;
    }
    try {
        widget_notify(throw_up, nullptr);
    } catch (const std::runtime_error &error) {
        puts(error.what());
    }
    gpu::refill();
    return 0;
}
