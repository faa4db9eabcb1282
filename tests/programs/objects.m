/* Objective-C objects of the program's own classes, of a plug-in's and of Metal's. Usage: objects SCENARIO
 * [fixed] */
#include "scenario.h"

#import <Metal/Metal.h>

#include <dlfcn.h>
#include <objc/runtime.h>

enum { ROUNDS = 30 };

@interface Node : NSObject
@end

@implementation Node
+ (id)allocWithZone:(NSZone *)zone
{
    return [super allocWithZone:zone];
}
@end

@interface Leaf : Node
@end

@implementation Leaf
/* Its class is first met while the runtime is still setting it up. */
+ (void)initialize
{
    [[self new] release];
}

- (void)dealloc
{
    [super dealloc];
}
@end

@interface Untracked : NSObject
@end

static bool initialised;

@implementation Untracked
+ (void)initialize
{
    initialised = true;
}
@end

static void drop_if_fixed(id object)
{
    if (fixed)
        [object release];
}

static void subclass(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        [[Node new] release];
        drop_if_fixed([Leaf new]); /* @subclass */
    }
}

static void collection(void)
{
    NSMutableArray *history = [NSMutableArray new];
    for (int i = 0; i < ROUNDS; i++) {
        NSAutoreleasePool *pool = [NSAutoreleasePool new];
        [history addObject:[[Node new] autorelease]]; /* @collection */
        if (fixed && [history count] > 3)
            [history removeObjectAtIndex:0];
        [pool drain];
    }
}

static void plugin(void)
{
    CHECK(dlopen("libobjc_plugin.so", RTLD_NOW));
    for (int i = 0; i < ROUNDS; i++)
        drop_if_fixed([objc_getClass("PluginNode") new]); /* @plugin */
}

/* The parent class is met after its subclass. */
static void buffers(void)
{
    static const char bytes[4096];
    NSArray *devices = MTLCopyAllDevices();
    id<MTLDevice> device = [devices objectAtIndex:0];
    for (int i = 0; i < ROUNDS; i++) {
        id<MTLBuffer> buffer = [device newBufferWithBytes:bytes length:sizeof bytes options:0]; /* @buffers */
        [[device newBufferWithLength:16 options:0] release];
        [[buffer retain] release];
        drop_if_fixed(buffer);
    }
    [devices release];
}

static void cached(void)
{
    id<MTLDevice> device = MTLCreateSystemDefaultDevice();
    [[device newSamplerStateWithDescriptor:nil] release]; /* @cached */
    for (int i = 0; i < ROUNDS; i++)
        drop_if_fixed([device newSamplerStateWithDescriptor:nil]);
}

static void claimed(void)
{
    id<MTLCommandQueue> queue = [MTLCreateSystemDefaultDevice() newCommandQueue];
    id<MTLCommandBuffer> commands = [queue commandBuffer];
    for (int i = 0; i < ROUNDS; i++) {
        standin_callers_claim = i % 2;
        drop_if_fixed(objc_retainAutoreleasedReturnValue([commands computeCommandEncoder])); /* @claimed */
    }
    [commands commit];
    [commands waitUntilCompleted];
    [queue release];
}

static void untouched(void)
{
    [[Node new] release];
    [[[Untracked allocWithZone:NULL] init] release];
    CHECK(initialised);
    const SEL selectors[] = { @selector(retain), @selector(release), @selector(dealloc) };
    for (int i = 0; i < 3; i++) {
        Dl_info found;
        CHECK(dladdr([Untracked instanceMethodForSelector:selectors[i]], &found));
        puts(found.dli_fname);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"subclass", subclass}, {"collection", collection}, {"plugin", plugin},   {"buffers", buffers},
        {"cached", cached},     {"untouched", untouched},   {"claimed", claimed}, {NULL, NULL}};
    NSAutoreleasePool *pool = [NSAutoreleasePool new];
    choose_scenario(scenarios, count, arguments)->run();
    [pool drain];
    return 0;
}
