#include "analysis/compare/matching.h"

#include "base/utf8.h"

#include <string.h>

/* Larger groups, as in a stripped library, are paired in plain order. */
enum { ALIGNED_CELLS_MAX = 1 << 22 };

struct site_mark mark_from_facts(const struct site_facts *facts)
{
    uint64_t likeness = hash_text(hash_text(hash_text(facts->family, facts->api), facts->type), facts->call);
    /* A library's version is part of its name. */
    const char *module = facts->module ? facts->module : "";
    const char *version = strstr(module, ".so.");
    likeness = facts->function
                   ? hash_text(likeness, facts->function)
                   : hash_bytes(likeness, module, version ? (size_t)(version - module) : strlen(module));
    return (struct site_mark){.likeness = likeness,
                              .file = hash_text(0, facts->file ? file_name(facts->file) : NULL),
                              .position = facts->line ? facts->line : facts->offset};
}

struct site_mark mark_from_finding(const struct finding *finding, enum finding_kind family)
{
    const struct frame *site = finding_site(finding);
    char *texts[] = {utf8_repair(finding->type), utf8_repair(site->place->function),
                     utf8_repair(site->place->file), utf8_repair(frame_module(site))};
    struct site_mark mark = mark_from_facts(
        &(struct site_facts){family, finding->api, texts[0], finding->call, texts[1], texts[2], texts[3],
                             (uint64_t)site->place->line, site->place->address});
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    mark.count = finding->count;
    mark.bytes = finding->bytes;
    return mark;
}

struct group {
    struct site_mark **marks;
    size_t count;
};

/* How well two sites fit, or 0 if they cannot be one. Any pair outweighs all the finer points. */
static uint64_t fit(const struct site_mark *earlier, const struct site_mark *later)
{
    enum { PAIR = 1 << 24, SAME_SIZE = 1 << 14, SAME_COUNT = 1 << 12, NEAR = 1 << 10 };
    if (later->level > earlier->level)
        return 0;
    uint64_t distance = MAX(earlier->position, later->position) - MIN(earlier->position, later->position);
    bool same_size = earlier->bytes / MAX(earlier->count, 1) == later->bytes / MAX(later->count, 1);
    return PAIR + same_size * SAME_SIZE + (earlier->count == later->count) * SAME_COUNT + NEAR -
           MIN(distance, NEAR);
}

static void pair(struct site_mark *earlier, struct site_mark *later)
{
    earlier->match = later;
    later->match = earlier;
}

/* The best pairs that keep the order of both groups. */
static void align(struct group a, struct group b)
{
    size_t width = b.count + 1;
    uint64_t *best = allocate((a.count + 1) * width, sizeof *best);
    for (size_t i = a.count; i-- > 0;)
        for (size_t j = b.count; j-- > 0;)
            best[i * width + j] = MAX(MAX(best[(i + 1) * width + j], best[i * width + j + 1]),
                                      best[(i + 1) * width + j + 1] + fit(a.marks[i], b.marks[j]));
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        uint64_t score = fit(a.marks[i], b.marks[j]);
        if (score && best[i * width + j] == best[(i + 1) * width + j + 1] + score)
            pair(a.marks[i++], b.marks[j++]);
        else if (best[i * width + j] == best[(i + 1) * width + j])
            i++;
        else
            j++;
    }
    free(best);
}

static void match_group(struct group a, struct group b)
{
    if (a.count * b.count <= ALIGNED_CELLS_MAX) {
        align(a, b);
        return;
    }
    for (size_t i = 0; i < MIN(a.count, b.count); i++)
        if (fit(a.marks[i], b.marks[i]))
            pair(a.marks[i], b.marks[i]);
}

static int by_place(const void *left, const void *right)
{
    const struct site_mark *a = left;
    const struct site_mark *b = right;
    if (a->likeness != b->likeness || a->file != b->file)
        return a->likeness != b->likeness ? ORDER(a->likeness, b->likeness) : ORDER(a->file, b->file);
    return a->position != b->position ? ORDER(a->position, b->position) : ORDER(a->level, b->level);
}

static int by_group(const struct site_mark *a, const struct site_mark *b, bool by_file)
{
    return a->likeness != b->likeness ? ORDER(a->likeness, b->likeness)
           : by_file                  ? ORDER(a->file, b->file)
                                      : 0;
}

/* Moves `*next` past the group of `first`, and lists those of it that have no match yet. */
static struct group take_group(mark_list *marks, size_t *next, const struct site_mark *first, bool by_file,
                               struct site_mark **room)
{
    struct group group = {room, 0};
    for (; *next < marks->count && by_group(&marks->items[*next], first, by_file) <= 0; ++*next)
        if (!marks->items[*next].match && by_group(&marks->items[*next], first, by_file) == 0)
            group.marks[group.count++] = &marks->items[*next];
    return group;
}

void marks_match(mark_list *earlier, mark_list *later)
{
    vec_sort(earlier, by_place);
    vec_sort(later, by_place);
    struct site_mark **room = allocate(earlier->count + later->count, sizeof(struct site_mark *));
    /* Within each file; then for functions that have moved to another; then for sites that have swapped. */
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0, j = 0; j < later->count;) {
            const struct site_mark *first = &later->items[j];
            struct group a = take_group(earlier, &i, first, round == 0, room);
            match_group(a, take_group(later, &j, first, round == 0, room + earlier->count));
        }
    }
    free(room);
}
