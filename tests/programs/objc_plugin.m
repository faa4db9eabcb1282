/* A class that is loaded after the program has started. */
#import <Foundation/Foundation.h>

@interface PluginNode : NSObject
@end

@implementation PluginNode
@end
