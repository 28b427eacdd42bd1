/* SPDX-License-Identifier: BSD-3-Clause */
/* UCX's context, and the settings that Oriel gives it where the user has given none. */
#include "net/ucx.h"

bool names_rdma_transport(const char *text)
{
    return strstr(text, "rc_verbs/") || strstr(text, "rc_mlx5/") || strstr(text, "dc_mlx5/") ||
           strstr(text, "ugni_rdma/") || strstr(text, "srd/");
}

char *ucx_describe(void (*print)(void *object, FILE *stream), void *object)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    print(object, stream);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

static void print_config(void *config, FILE *stream)
{
    ucp_config_print(config, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
}

static void print_context(void *context, FILE *stream)
{
    ucp_context_print_info(context, stream);
}

static bool ucx_is_before(unsigned release_of_1)
{
    unsigned major = 0, minor = 0, patch = 0;
    ucp_get_version(&major, &minor, &patch);
    return major == 1 && minor < release_of_1;
}

/* Only where the user has chosen no transports: UCX warns of settings that none of them reads. */
static ucs_status_t tune_shared_memory(ucp_config_t *config, const char *as_text)
{
    static const char *const theirs[] = {"UCX_MM_SEG_SIZE", "UCX_POSIX_SEG_SIZE",
                                         "UCX_MM_RX_BUFS_GROW", "UCX_POSIX_RX_BUFS_GROW"};
    ucx.local_fragment = PIECE_LEAST;
    if (getenv("UCX_TLS") || !strstr(as_text, "UCX_TLS=all\n")) /* ucx.conf may choose too */
        return UCS_OK;
    /* System V segments are open to the user's group; POSIX ones are as fast. */
    ucs_status_t code = ucp_config_modify(config, "TLS", "^sysv");
    for (size_t i = 0; i < LENGTH(theirs); i++)
        if (getenv(theirs[i]))
            return code;
    /* Fewer buffers of twice the size move large data a quarter faster, in half the memory. */
    ucx.local_fragment = PIECE_LOCAL;
    if (code == UCS_OK)
        code = ucp_config_modify(config, "MM_SEG_SIZE", "17472");
    return code == UCS_OK ? ucp_config_modify(config, "MM_RX_BUFS_GROW", "128") : code;
}

/* Each of TCP's settings has a short name too, which is the only one that old versions can set. */
#define USER_SETS_TCP(name) (getenv("UCX_TCP_" name) || getenv("UCX_" name))
#define SET_TCP(config, name, value)                                                               \
    ucp_config_modify(config, ucx_is_before(17) ? name : "TCP_" name, value)

/*
 * Larger fragments than UCX's move large data faster. A sender assumes that its receiver has the
 * same size, so this must not depend on what else is set.
 */
static ucs_status_t tune_tcp(ucp_config_t *config)
{
    _Static_assert(PARTS_MOST == 16, "a message in parts should be one fragment");
    const ucs_status_t code = USER_SETS_TCP("MAX_IOV") ? UCS_OK : SET_TCP(config, "MAX_IOV", "16");
    ucx.tcp_fragment = PIECE_MOST;
    if (code != UCS_OK || USER_SETS_TCP("RX_SEG_SIZE"))
        return code;
    ucx.tcp_fragment = TAIL_MOST;
    return SET_TCP(config, "RX_SEG_SIZE", "192k");
}

static oriel_status_t open_context(bool with_tcp)
{
    const ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 |
                    UCP_FEATURE_WAKEUP,
    };
    ucp_config_t *config = NULL;
    ucs_status_t code = ucp_config_read(NULL, NULL, &config);
    if (code != UCS_OK)
        return UCX_FAIL("reading the UCX_ settings", code);
    char *text = ucx_describe(print_config, config);
    code = text ? tune_shared_memory(config, text) : UCS_ERR_NO_MEMORY;
    free(text);
    if (code == UCS_OK && with_tcp)
        code = tune_tcp(config);
    if (code == UCS_OK)
        code = ucp_init(&params, config, &ucx.context);
    ucp_config_release(config);
    return code == UCS_OK ? ORIEL_OK : UCX_FAIL("ucp_init", code);
}

static oriel_status_t read_devices(bool *has_tcp)
{
    char *text = ucx_describe(print_context, ucx.context);
    if (!text)
        return OUT_OF_MEMORY("UCX's list of devices");
    worker.has_rdma = names_rdma_transport(text);
    *has_tcp = strstr(text, "tcp/");
    free(text);
    return ORIEL_OK;
}

oriel_status_t context_make(void)
{
    bool has_tcp = false;
    TRY(open_context(true));
    TRY(read_devices(&has_tcp));
    if (has_tcp || !ucx_is_before(21))
        return ORIEL_OK;
    /* Only a context tells whether TCP is in use. If not, old workers warn of TCP's setting. */
    ucp_cleanup(ucx.context);
    ucx.context = NULL;
    return open_context(false);
}
