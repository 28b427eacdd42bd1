/* SPDX-License-Identifier: BSD-3-Clause */
/* Which processes share a host. */
#include "boot/boot.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t boot_host_id(void)
{
    struct {
        char name[HOST_NAME_MAX + 1], boot_id[40];
        uint64_t pid_space, user_space, user;
    } host;
    memset(&host, 0, sizeof host);
    /* A part that cannot be read stays zero, on every process of this host alike. */
    (void)gethostname(host.name, HOST_NAME_MAX);
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        (void)!read(file, host.boot_id, sizeof host.boot_id);
        close(file);
    }
    struct stat space;
    if (stat("/proc/self/ns/pid", &space) == 0)
        host.pid_space = space.st_ino;
    if (stat("/proc/self/ns/user", &space) == 0)
        host.user_space = space.st_ino;
    host.user = geteuid();
    return hash_bytes(0, &host, sizeof host);
}
