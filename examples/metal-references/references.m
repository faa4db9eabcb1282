/*
 * Four ways to leak under manual reference counting, as a Metal back end did, and a pool that is never
 * drained. Usage: references [fixed|undrained] [THREADS]
 *
 *     clang -g -fno-objc-arc references.m -framework Metal -framework Foundation -o references
 *     caulk run --objc-class 'app_*' -- ./references
 */
#import <Foundation/Foundation.h>
#import <Metal/Metal.h>

#include <pthread.h>

enum { GRAPHS = 100, THREADS_MAX = 16 };

static BOOL fixed, undrained;

@interface app_kernel : NSObject {
  @public
    id<MTLComputePipelineState> pipeline;
}
@end

@implementation app_kernel
- (void)dealloc
{
    [pipeline release];
    [super dealloc];
}
@end

struct backend {
    id<MTLDevice> device;
    id<MTLLibrary> library;
    id<MTLCommandQueue> queue;
    id<MTLComputePipelineState> copy_pipeline;
    id<MTLCommandBuffer> last_commands;
    NSMutableDictionary *kernels;
};

static id<MTLComputePipelineState> new_pipeline(struct backend *backend, id<MTLFunction> function)
{
    return [backend->device newComputePipelineStateWithFunction:function error:NULL]; /* @pipeline */
}

static void open_backend(struct backend *backend)
{
    backend->device = MTLCreateSystemDefaultDevice();
    backend->library = [backend->device newLibraryWithSource:@"kernel void work() {}" options:nil error:NULL];
    backend->queue = [backend->device newCommandQueue];
    backend->kernels = [[NSMutableDictionary alloc] init];
    id<MTLFunction> function = [backend->library newFunctionWithName:@"work"];
    if (!fixed)
        backend->copy_pipeline = new_pipeline(backend, function); /* @twice */
    backend->copy_pipeline = new_pipeline(backend, function);
    [function release];
}

static app_kernel *compile(struct backend *backend, NSString *name, MTLFunctionConstantValues *constants)
{
    id<MTLFunction> function = [backend->library newFunctionWithName:@"work"
                                                      constantValues:constants
                                                               error:NULL]; /* @function */
    app_kernel *kernel = [[app_kernel alloc] init];                         /* @wrapper */
    kernel->pipeline = new_pipeline(backend, function);
    [backend->kernels setObject:kernel forKey:name];
    if (fixed) {
        [function release];
        [kernel release];
    }
    return kernel;
}

static app_kernel *find_kernel(struct backend *backend, NSString *name)
{
    MTLFunctionConstantValues *constants = nil;
    if (!fixed)
        constants = [[MTLFunctionConstantValues alloc] init]; /* @dropped */
    app_kernel *kernel = [backend->kernels objectForKey:name];
    if (!kernel) {
        constants = [[MTLFunctionConstantValues alloc] init]; /* @overwritten */
        kernel = compile(backend, name, constants);
    }
    if (fixed)
        [constants release];
    return kernel;
}

static void compute_graph(struct backend *backend, int graph)
{
    app_kernel *kernel = find_kernel(backend, [NSString stringWithFormat:@"size %d", graph / 2]);
    id<MTLCommandBuffer> commands = [backend->queue commandBufferWithUnretainedReferences]; /* @commands */
    if (fixed)
        [backend->last_commands release];
    backend->last_commands = [commands retain]; /* @retain */
    id<MTLBuffer> scratch = [backend->device newBufferWithLength:4096 options:0];
    id<MTLComputeCommandEncoder> encoder = [commands computeCommandEncoder]; /* @encoder */
    [encoder setComputePipelineState:kernel->pipeline];
    [encoder endEncoding];
    [commands commit];
    [commands waitUntilCompleted];
    [scratch release];
}

static void *work(void *unused)
{
    struct backend backend = {0};
    NSAutoreleasePool *outer = [NSAutoreleasePool new];
    open_backend(&backend);
    for (int graph = 0; graph < GRAPHS; graph++) {
        NSAutoreleasePool *pool = undrained ? nil : [NSAutoreleasePool new];
        compute_graph(&backend, graph);
        [pool drain];
    }
    [backend.last_commands release];
    [backend.copy_pipeline release];
    [backend.kernels release];
    [backend.queue release];
    [backend.library release];
    [backend.device release];
    if (!undrained)
        [outer drain];
    return unused;
}

int main(int count, char **arguments)
{
    undrained = count > 1 && strcmp(arguments[1], "undrained") == 0;
    fixed = undrained || (count > 1 && strcmp(arguments[1], "fixed") == 0);
    int threads = count > 2 ? MIN(atoi(arguments[2]), THREADS_MAX) : 1;
    pthread_t others[THREADS_MAX];
    [[NSAutoreleasePool new] drain]; /* GNUstep must set itself up before there are threads. */
    for (int i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, work, NULL);
    work(NULL);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    return 0;
}
