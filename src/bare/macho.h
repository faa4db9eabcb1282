/* Reads the load commands of a Mach-O file, or of the arm64 part of a universal one. */
#pragma once

#include <mach-o/loader.h>
#include <stdbool.h>

struct macho {
    int fd;
    uint64_t start; /* of that part, from which its offsets count */
    uint64_t next;
    uint32_t left;
};

union macho_command {
    struct load_command any;
    struct segment_command_64 segment;
    struct linkedit_data_command data;
    struct uuid_command uuid;
};

/* Any other file has no commands. */
struct macho macho_open(int fd);
bool macho_next(struct macho *file, union macho_command *command);

/* Whether it is a program that may run as arm64e, or only as something other than arm64. */
bool macho_is_unfit(int fd);

/* 0 beyond the end of the file. */
uint32_t macho_big_endian(int fd, uint64_t offset);
