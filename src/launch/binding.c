/* SPDX-License-Identifier: BSD-3-Clause */
/* Which core each rank gets, among those that the launcher itself may use. */
#include "launch/launch.h"

#include <err.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <stdlib.h>

static binding_t *one_core_each(hwloc_topology_t topology, int ranks)
{
    if (hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) < ranks)
        return NULL;
    binding_t *plan = calloc((size_t)ranks, sizeof *plan);
    if (plan == NULL)
        err(EXIT_LAUNCHER, "cannot bind the ranks");
    for (int rank = 0; rank < ranks; rank++) {
        hwloc_obj_t core = hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, (unsigned)rank);
        hwloc_cpuset_to_glibc_sched_affinity(topology, core->cpuset, plan[rank].sets,
                                             sizeof plan[rank].sets);
    }
    return plan;
}

binding_t *binding_plan(int ranks)
{
    hwloc_topology_t topology = NULL;
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    if (allowed == NULL || hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_load(topology) != 0 ||
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) != 0)
        err(EXIT_LAUNCHER, "cannot find this host's cores (--bind none needs none)");

    binding_t *plan = one_core_each(topology, ranks);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
    return plan;
}
