/*
 * A stand-in for Metal, with its awkward habits: classes that are private and subclassed, overrides that call
 * super, objects made without +allocWithZone:, retains of its own, and a factory with a cache.
 */
#import <Metal/Metal.h>

#include <pthread.h>

@interface MTLFunctionConstantValuesInternal : MTLFunctionConstantValues
@end

@implementation MTLFunctionConstantValuesInternal
@end

@implementation MTLFunctionConstantValues
+ (id)allocWithZone:(NSZone *)zone
{
    return self == [MTLFunctionConstantValues class] ? [MTLFunctionConstantValuesInternal allocWithZone:zone]
                                                     : [super allocWithZone:zone];
}
@end

/* Each keeps alive what it was made from. */
@interface IOGPUObject : NSObject {
    id parent;
}
@end

@implementation IOGPUObject
+ (id)newFrom:(id)source
{
    IOGPUObject *object = (id)NSAllocateObject(self, 0, NULL);
    object->parent = [source retain];
    return object;
}

- (void)dealloc
{
    [parent release];
    [super dealloc];
}
@end

@interface AGXBuffer : IOGPUObject <MTLBuffer>
@end

@implementation AGXBuffer
@end

@interface AGXFamilyBuffer : AGXBuffer
@end

@implementation AGXFamilyBuffer
- (id)retain
{
    return [super retain];
}

- (oneway void)release
{
    [super release];
}

- (void)dealloc
{
    [super dealloc];
}
@end

@interface AGXFunction : IOGPUObject <MTLFunction>
@end

@implementation AGXFunction
@end

@interface AGXPipeline : IOGPUObject <MTLComputePipelineState>
@end

@implementation AGXPipeline
@end

@interface AGXSampler : IOGPUObject
@end

@implementation AGXSampler
@end

@interface AGXEncoder : IOGPUObject <MTLComputeCommandEncoder>
@end

@implementation AGXEncoder
- (void)setComputePipelineState:(id<MTLComputePipelineState>)state
{
    [[state retain] release];
}

- (void)endEncoding
{
}
@end

@interface AGXCommandBuffer : IOGPUObject <MTLCommandBuffer> {
    pthread_t completion;
}
@end

/* The queue's own reference, taken inside the factory, goes on another thread. */
static void *complete(void *commands)
{
    [(id)commands release];
    return NULL;
}

BOOL standin_callers_claim;

id objc_retainAutoreleasedReturnValue(id object)
{
    return standin_callers_claim ? object : [object retain];
}

@implementation AGXCommandBuffer
- (id<MTLComputeCommandEncoder>)computeCommandEncoder
{
    id encoder = [AGXEncoder newFrom:self];
    return standin_callers_claim ? encoder : [encoder autorelease];
}

- (void)commit
{
    pthread_create(&completion, NULL, complete, self);
}

- (void)waitUntilCompleted
{
    pthread_join(completion, NULL);
}
@end

@interface AGXQueue : IOGPUObject <MTLCommandQueue>
@end

@implementation AGXQueue
- (id<MTLCommandBuffer>)commandBuffer
{
    return [[[AGXCommandBuffer newFrom:self] retain] autorelease];
}

- (id<MTLCommandBuffer>)commandBufferWithUnretainedReferences
{
    id commands = [self commandBuffer];
    __asm__ volatile("");
    return commands;
}
@end

@interface AGXLibrary : IOGPUObject <MTLLibrary>
@end

@implementation AGXLibrary
- (id<MTLFunction>)newFunctionWithName:(NSString *)name
{
    return [AGXFunction newFrom:self];
}

- (id<MTLFunction>)newFunctionWithName:(NSString *)name
                        constantValues:(MTLFunctionConstantValues *)values
                                 error:(NSError **)error
{
    /* It keeps a copy of the values. */
    id copy = [[MTLFunctionConstantValues alloc] init];
    id function = [AGXFunction newFrom:copy];
    [copy release];
    return function;
}
@end

@interface AGXDevice : IOGPUObject <MTLDevice> {
    id sampler;
}
@end

@implementation AGXDevice
- (id<MTLCommandQueue>)newCommandQueue
{
    return [AGXQueue newFrom:self];
}

- (id<MTLBuffer>)newBufferWithLength:(NSUInteger)length options:(NSUInteger)options
{
    return length >> 40 ? nil : [(length < 1024 ? [AGXBuffer class] : [AGXFamilyBuffer class]) newFrom:self];
}

- (id<MTLBuffer>)newBufferWithBytes:(const void *)bytes length:(NSUInteger)length options:(NSUInteger)options
{
    return [self newBufferWithLength:length options:options];
}

- (id<MTLLibrary>)newLibraryWithSource:(NSString *)source options:(id)options error:(NSError **)error
{
    return [AGXLibrary newFrom:self];
}

- (id<MTLComputePipelineState>)newComputePipelineStateWithFunction:(id<MTLFunction>)function
                                                             error:(NSError **)error
{
    return [AGXPipeline newFrom:function];
}

- (id)newSamplerStateWithDescriptor:(id)descriptor
{
    if (!sampler)
        sampler = [AGXSampler newFrom:nil];
    return [sampler retain];
}
@end

@interface AGXFamilyDevice : AGXDevice
@end

@implementation AGXFamilyDevice
- (id<MTLCommandQueue>)newCommandQueue
{
    return [super newCommandQueue];
}
@end

static id device;

static void make_device(void)
{
    device = [AGXFamilyDevice newFrom:nil];
}

static id the_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_device);
    return device;
}

id<MTLDevice> MTLCreateSystemDefaultDevice(void)
{
    return [the_device() retain];
}

NSArray *MTLCopyAllDevices(void)
{
    return [[NSArray alloc] initWithObjects:the_device(), nil];
}
