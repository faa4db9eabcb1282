/* libcaulk: a device allocator, and ownership of handles that cannot be forgotten. This includes all of it.
 */
#ifndef CAULK_CAULK_H
#define CAULK_CAULK_H

#include "allocator.h"
#include "annotate.h"
#include "backends.h"
#include "cache.h"
#include "common.h"
#include "extend.h"
#include "ownership.h"

#endif
