/*
 * The LD_AUDIT module: it sees each object after it is mapped and before anything binds to it.
 *
 * It has no libc, which would cost every process a second copy. The dynamic linker calls it under its own
 * lock.
 */
#include "agent/audit/languages.h"
#include "agent/audit/redirect.h"
#include "agent/audit/tls_room.h"
#include "bare/rank.h"
#include "bare/sys.h"
#include "bare/text.h"

#include <fcntl.h>
#include <sys/mman.h>

static struct {
    char **arguments;
    char **environment;
    uintptr_t program_headers;
    bool can_start_over;

    const struct link_map *program;
    struct link *link; /* set once the agent has been loaded */
    uint32_t last_serial;
    bool exiting;
    const struct link_map *maps[MODULES_MAX]; /* of link->modules */
} audit;

__attribute__((constructor)) static void remember_start(int count, char **arguments, char **environment)
{
    (void)count;
    audit.arguments = arguments;
    audit.environment = environment;
    while (*environment++)
        continue;
    for (const Elf64_auxv_t *entry = (const Elf64_auxv_t *)environment; entry->a_type != AT_NULL; entry++) {
        if (entry->a_type == AT_PHDR)
            audit.program_headers = entry->a_un.a_val;
        /* Where the dynamic linker was run as a command, it has consumed some of the arguments. */
        if (entry->a_type == AT_BASE)
            audit.can_start_over = entry->a_un.a_val != 0;
    }
}

static bool open_run(struct link *link)
{
    const char *path = text_variable(audit.environment, RUN_VARIABLE "=");
    int fd = path && text_append(link->run_path, sizeof link->run_path, path) ? sys_open(path, O_RDWR) : -1;
    if (fd < 0)
        return false;
    long size = sys(lseek, fd, 0, SEEK_END);
    struct run_header *run =
        size > (long)sizeof *run ? sys_map_file(fd, 0, sizeof *run, PROT_READ | PROT_WRITE) : NULL;
    if (run && memcmp(run->magic, RUN_MAGIC, sizeof run->magic) == 0 &&
        run->rules_offset + run->rules_size <= (uint64_t)size)
        link->rules = sys_map_file(fd, run->rules_offset, run->rules_size, PROT_READ);
    sys(close, fd);
    if (!link->rules || link->rules->layout != RULES_LAYOUT)
        return false;
    link->effects = rules_effects(link->rules);
    link->types = rules_types(link->rules);
    link->rank = rank_from(audit.environment);
    fetch_add(&run->agents_loaded, 1);
    link->run = run;
    return true;
}

static bool meet_agent(const struct image *image)
{
    struct link *link = (struct link *)image_address(image, LINK_SYMBOL);
    /* A second copy of this auditor leaves the agent to the first. */
    if (!link || link->run || !open_run(link))
        return false;
    link->stubs = image_address(image, STUBS_SYMBOL);
    audit.link = link;
    return true;
}

static struct module *list_module(const struct link_map *map, const struct image *image)
{
    struct link *link = audit.link;
    uint32_t index = 0;
    while (index < link->module_count && link->modules[index].serial)
        index++;
    if (index == MODULES_MAX || !image->segments)
        return NULL;

    struct module *module = &link->modules[index];
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->segment_count;
         segment++) {
        if (segment->p_type == PT_LOAD) {
            start = MIN(start, page_of(image->bias + segment->p_vaddr));
            end = MAX(end, image->bias + segment->p_vaddr + segment->p_memsz);
        }
    }
    store_release(&module->start, start);
    store_release(&module->end, end);
    module->bias = image->bias;
    module->segments = image->segments;
    module->segment_count = image->segment_count;
    module->name = map->l_name;
    module->is_program = map == audit.program;
    audit.maps[index] = map;
    store_release(&module->serial, ++audit.last_serial);
    store_release(&link->module_count, MAX(link->module_count, index + 1));
    return module;
}

static void adopt(const struct link_map *map, const struct image *image)
{
    struct module *module = list_module(map, image);
    const char *name = *map->l_name ? map->l_name : audit.arguments[0];
    bool provides = redirect_image(audit.link, image, name);
    if (module) {
        module->is_provider = provides;
        languages_find(audit.link, image, module, name);
    }
}

EXPORTED unsigned la_version(unsigned version)
{
    return MIN(version, LAV_CURRENT);
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    *cookie = (uintptr_t)map;
    struct image image;
    image_read(&image, map, audit.program_headers);
    if (!audit.program)
        audit.program = map;
    else if (audit.can_start_over)
        tls_room_ensure(&image, audit.arguments, audit.environment);

    if (audit.link) {
        adopt(map, &image);
    } else if (namespace == LM_ID_BASE && meet_agent(&image)) {
        /* The program, the dynamic linker, the vDSO, earlier preloads and the agent itself. */
        for (const struct link_map *earlier = audit.program; earlier; earlier = earlier->l_next) {
            image_read(&image, earlier, audit.program_headers);
            adopt(earlier, &image);
        }
    }
    return 0;
}

/* The first consistent state comes after the start-up libraries are mapped, and before any constructor. */
EXPORTED void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    if (activity == LA_ACT_CONSISTENT && audit.program)
        audit.can_start_over = false;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    const struct link_map *map = (const struct link_map *)*cookie;
    /* At exit every object is closed, the program first, but none is unmapped and their code still runs. */
    audit.exiting |= map == audit.program;
    struct link *link = audit.link;
    for (uint32_t i = 0; link && !audit.exiting && i < link->module_count; i++) {
        if (audit.maps[i] == map && link->modules[i].serial) {
            store_release(&link->modules[i].serial, 0);
            fetch_add(&link->unloads, 1);
        }
    }
    return 0;
}
