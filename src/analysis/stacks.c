#include "analysis/stacks.h"

#include "analysis/wrappers.h"

#include <string.h>

struct stacks {
    struct symbols *symbols;
    struct wrappers *wrappers;
    VEC(struct stack *) all;
    VEC(struct place *) bare_places;
    VEC(struct binary *) binaries;
    struct map by_content;
    struct map by_ref;          /* recording, stack */
    struct map binaries_by_ref; /* recording, module */
};

struct stacks *stacks_new(const text_list *skipped)
{
    struct stacks *stacks = allocate(1, sizeof *stacks);
    stacks->symbols = symbols_new();
    stacks->wrappers = wrappers_new(skipped);
    return stacks;
}

static void stack_free(struct stack *stack)
{
    free(stack->frames.items);
    free(stack);
}

void stacks_free(struct stacks *stacks)
{
    vec_each (stack, &stacks->all)
        stack_free(*stack);
    vec_each (place, &stacks->bare_places)
        free(*place);
    free(stacks->all.items);
    free(stacks->bare_places.items);
    free(stacks->binaries.items);
    map_clear(&stacks->by_content);
    map_clear(&stacks->by_ref);
    map_clear(&stacks->binaries_by_ref);
    wrappers_free(stacks->wrappers);
    symbols_free(stacks->symbols);
    free(stacks);
}

const char *frame_module(const struct frame *frame)
{
    return frame->binary ? basename(binary_path(frame->binary)) : NULL;
}

uint64_t frame_key(const struct frame *frame)
{
    const struct place *place = frame->place;
    if (place->file && place->line)
        return hash_text(hash_text((uint64_t)place->line, place->file), place->function);
    return hash_text(hash_mix(0, place->address), frame_module(frame));
}

static struct binary *binary_of(struct stacks *stacks, struct recording *recording, rec_ref ref)
{
    uint32_t known = map_get(&stacks->binaries_by_ref, (uintptr_t)recording, ref);
    if (known)
        return stacks->binaries.items[known - 1];
    const struct rec_module *module = recording_module(recording, ref);
    const char *path = module ? recording_text(recording, module->path, NULL) : NULL;
    struct binary *binary = path ? symbols_binary(stacks->symbols, path, module) : NULL;
    *vec_add(&stacks->binaries) = binary;
    map_set(&stacks->binaries_by_ref, (uintptr_t)recording, ref, stacks->binaries.count);
    return binary;
}

static void add_bare_frame(struct stacks *stacks, struct stack *stack, uint64_t address)
{
    struct place *place = *vec_add(&stacks->bare_places) = allocate(1, sizeof *place);
    place->address = address;
    vec_add(&stack->frames)->place = place;
}

static void add_frames(struct stacks *stacks, struct stack *stack, struct recording *recording,
                       const struct rec_stack *stored)
{
    const char *callee = stack->call;
    for (const struct rec_frame *frame = stored->frames; frame < stored->frames + stored->frame_count;
         frame++) {
        struct binary *binary =
            frame->tag == REC_FRAME_NATIVE ? binary_of(stacks, recording, frame->where) : NULL;
        const place_list *places = binary ? binary_places(binary, frame->address, callee) : NULL;
        callee = places ? places->items[places->count - 1].function : NULL;
        if (places) {
            vec_each (place, places)
                *vec_add(&stack->frames) = (struct frame){place, binary};
        } else if (frame->tag != REC_FRAME_API) {
            add_bare_frame(stacks, stack, frame->address);
        }
    }
    if (!stack->frames.count)
        add_bare_frame(stacks, stack, 0);
}

static size_t find_site(struct stacks *stacks, const struct stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++)
        if (!wrappers_match(stacks->wrappers, &stack->frames.items[i]))
            return i;
    return 0;
}

/* Takes `stack`, and returns the number of the one object with its content. */
static size_t intern(struct stacks *stacks, struct stack *stack)
{
    /* By lines, so that an unrolled loop is one stack. */
    uint64_t hash = hash_text(stack->cut, stack->call);
    vec_each (frame, &stack->frames)
        hash = hash_mix(hash, frame_key(frame));
    uint32_t known = map_get(&stacks->by_content, hash, 0);
    if (known) {
        stack_free(stack);
        return known;
    }
    stack->site = find_site(stacks, stack);
    *vec_add(&stacks->all) = stack;
    map_set(&stacks->by_content, hash, 0, stacks->all.count);
    return stacks->all.count;
}

const struct stack *stacks_get(struct stacks *stacks, struct recording *recording, rec_ref ref)
{
    size_t number = map_get(&stacks->by_ref, (uintptr_t)recording, ref);
    if (!number) {
        const struct rec_stack *stored = recording_stack(recording, ref);
        const char *call = stored ? recording_text(recording, stored->call, NULL) : NULL;
        if (!call)
            return NULL;
        struct stack *stack = allocate(1, sizeof *stack);
        stack->call = call;
        stack->cut = stored->flags & REC_STACK_CUT;
        add_frames(stacks, stack, recording, stored);
        number = intern(stacks, stack);
        map_set(&stacks->by_ref, (uintptr_t)recording, ref, number);
    }
    return stacks->all.items[number - 1];
}
