#include "agent/os/module_file.h"

#include "agent/os/image_macos.h"

/* dyld keeps the real path, however the file was named to it. */
const char *module_path(const struct module *module)
{
    return module->name;
}

void module_read_build_id(const struct module *module, struct rec_module *record)
{
    const struct uuid_command *command = image_command(module, LC_UUID, NULL);
    if (command) {
        record->build_id_size = sizeof command->uuid;
        memcpy(record->build_id, command->uuid, sizeof command->uuid);
    }
}
