/* SPDX-License-Identifier: BSD-3-Clause */
/* Loading the component, making and freeing its windows, and progress in both directions. */
#include "osc.h"

#include "mpi/common/host.h"
#include "mpi/common/info.h"
#include "mpi/common/requests.h"
#include "mpi/common/runtime.h"
#include "mpi/common/windows.h"

#include <ompi/mca/osc/base/base.h>
#include <opal/runtime/opal_progress.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(macro) SPELLED(macro)
#define SPELLED(word) #word
#define SERIES "Open MPI v" TEXT(OMPI_MAJOR_VERSION) "." TEXT(OMPI_MINOR_VERSION) "."

/* Above every component of Open MPI's own. */
static int priority = 200;
static bool has_threads;
/* That of the window freed last. Each exchange acquires and releases what it points to. */
static struct module *_Atomic spare;

static struct module *module_get(void)
{
    struct module *module = atomic_exchange_explicit(&spare, NULL, memory_order_acq_rel);
    if (!module && (module = calloc(1, sizeof *module))) {
        module->calls = module_calls;
        OBJ_CONSTRUCT(&module->subscriber, opal_infosubscriber_t);
    }
    return module;
}

static void module_destroy(struct module *module)
{
    if (!module)
        return;
    OBJ_DESTRUCT(&module->subscriber);
    free(module->posted.ranks.ranks);
    free(module->started.ranks.ranks);
    free(module);
}

static void module_keep(struct module *module)
{
    module_destroy(atomic_exchange_explicit(&spare, module, memory_order_acq_rel));
}

int explain(const ompi_errhandler_t *handler, int error)
{
    if (!handler || handler == MPI_ERRORS_ARE_FATAL || ompi_osc_base_framework.framework_verbose)
        (void)fprintf(stderr, "oriel: %s\n", error_message());
    return error;
}

static int serve(void)
{
    int events = oriel_progress();
    return events + requests_poll();
}

int host_start(MPI_Comm comm)
{
    (void)comm;
    return opal_progress_register(serve) ? out_of_memory() : MPI_SUCCESS;
}

void host_progress(void *context)
{
    (void)context;
    if (runtime_is_running())
        opal_progress();
}

bool host_has_threads(void)
{
    return has_threads;
}

/* Open MPI's loader takes a component of any series, though their structs differ. */
static int open_component(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    if (!PMPI_Get_library_version(version, &length) && !strncmp(version, SERIES, strlen(SERIES)))
        return OMPI_SUCCESS;
    (void)fprintf(stderr,
                  "oriel: this component was built for " SERIES "x and cannot run in %.*s\n",
                  (int)strcspn(version, ","), version);
    return OMPI_ERR_NOT_AVAILABLE;
}

static int register_parameters(void);

static int init(bool progress_threads, bool mpi_threads)
{
    has_threads = progress_threads || mpi_threads;
    return OMPI_SUCCESS;
}

/* MPI_Finalize has passed its fence over the whole job, and served Oriel while it waited. */
static int finalize(void)
{
    module_keep(NULL);
    if (!runtime_is_running())
        return OMPI_SUCCESS;
    requests_sweep();
    (void)opal_progress_unregister(serve);
    int error = runtime_stop();
    return error ? explain(NULL, error) : OMPI_SUCCESS;
}

static int query(ompi_win_t *win, void **base, size_t size, int disp_unit,
                 ompi_communicator_t *comm, opal_info_t *info, int flavor)
{
    (void)win, (void)base, (void)size, (void)disp_unit, (void)comm, (void)info, (void)flavor;
    return priority;
}

static int open_module(ompi_win_t *win, struct window_memory *memory, MPI_Info info, MPI_Comm comm)
{
    struct module *module = module_get();
    if (!module)
        return out_of_memory();
    win->w_osc_module = &module->calls;
    oriel_info_t *list;
    int error = info_read(info, NO_LOCKS, &list);
    if (!error && !(error = window_open(memory, list, comm, &module->native)))
        error = info_subscribe(win);
    free(list);
    if (error) {
        win->w_osc_module = NULL;
        module_destroy(module);
    }
    return error;
}

/* `base` is itself NULL for a dynamic window. */
static int select_module(ompi_win_t *win, void **base, size_t size, int disp_unit,
                         ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    struct window_memory memory = {
        .size = (MPI_Aint)size, .disp_unit = disp_unit, .flavor = flavor};
    if (flavor == MPI_WIN_FLAVOR_CREATE)
        memory.base = *base;
    int error = open_module(win, &memory, (MPI_Info)info, comm);
    if (error)
        return explain(comm->error_handler, error);
    if (base)
        *base = memory.base;
    *model = memory.model;
    return OMPI_SUCCESS;
}

/* Even a free that fails makes Open MPI drop the window's info and Fortran handle. */
static void keep_usable(ompi_win_t *win)
{
    OBJ_RETAIN(win->super.s_info);
    if (win->w_f_to_c_index != -1)
        module_of(win)->fortran_handle = win->w_f_to_c_index;
    win->w_f_to_c_index = -1;
}

int module_free(ompi_win_t *win)
{
    struct module *module = module_of(win);
    int finalized, error = from_host(PMPI_Finalized(&finalized));
    /* MPI_Finalize frees what the program left, in any state; that is for oriel_finalize(). */
    if (!error && !finalized)
        error = from_oriel(oriel_win_free(&module->native));
    if (error) {
        keep_usable(win);
        return explain(win->error_handler, error);
    }
    requests_sweep();
    if (module->fortran_handle)
        win->w_f_to_c_index = module->fortran_handle;
    module->fortran_handle = 0;
    group_forget(&module->posted);
    group_forget(&module->started);
    info_trade(win);
    win->w_osc_module = NULL;
    finalized ? module_destroy(module) : module_keep(module);
    return OMPI_SUCCESS;
}

EXPORTED ompi_osc_base_component_t mca_osc_oriel_component = {
    .osc_version =
        {
            OMPI_OSC_BASE_VERSION_3_0_0,
            .mca_component_name = "oriel",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
            .mca_open_component = open_component,
            .mca_register_component_params = register_parameters,
        },
    .osc_init = init,
    .osc_query = query,
    .osc_select = select_module,
    .osc_finalize = finalize,
};

static int register_parameters(void)
{
    int index = mca_base_component_var_register(
        &mca_osc_oriel_component.osc_version, "priority", "Priority of the osc/oriel component",
        MCA_BASE_VAR_TYPE_INT, NULL, 0, 0, OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_ALL_EQ, &priority);
    return index < 0 ? index : OMPI_SUCCESS;
}
