/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/remote.h"

#include "net/ucx.h"

oriel_status_t memory_register(void *base, size_t size, struct registration *registration)
{
    const ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = base,
        .length = size,
    };
    struct registration made = {0};
    ucs_status_t code = ucp_mem_map(ucx.context, &params, &made.handle);
    if (code != UCS_OK)
        return UCX_FAIL("ucp_mem_map (see `ulimit -l`, or try ORIEL_PATHS=direct,message)", code);
    code = ucp_rkey_pack(ucx.context, made.handle, &made.key, &made.key_bytes);
    if (code != UCS_OK) {
        made.key = NULL;
        memory_deregister(&made);
        return UCX_FAIL("ucp_rkey_pack", code);
    }
    *registration = made;
    return ORIEL_OK;
}

void memory_deregister(struct registration *registration)
{
    if (registration->key)
        ucp_rkey_buffer_release(registration->key);
    ucs_status_t code =
        registration->handle ? ucp_mem_unmap(ucx.context, registration->handle) : UCS_OK;
    if (code != UCS_OK)
        warn("ucp_mem_unmap: %s", ucs_status_string(code));
    *registration = (struct registration){0};
}

struct ucp_rkey *key_unpack(struct peer *peer, bool for_atomics, const void *packed)
{
    ucp_rkey_h key = NULL;
    if (for_atomics ? !peer_atomics_ep(peer) : !peer_connect(peer))
        return NULL;
    ucs_status_t code = ucp_ep_rkey_unpack(key_endpoint(peer, for_atomics), packed, &key);
    if (code == UCS_OK)
        return key;
    peer_give_up(peer, "UCX cannot unpack its memory key");
    return NULL;
}

void key_destroy(struct ucp_rkey *key)
{
    if (key)
        ucp_rkey_destroy(key);
}

bool remote_put(struct remote to, const void *from, size_t bytes, struct completion *completion)
{
    const ucp_request_param_t param = ucx_param(completion);
    return ucx_pending(ucp_put_nbx(to.ep, from, bytes, to.address, to.key, &param), to.peer,
                       completion);
}

bool remote_get(struct remote from, void *to, size_t bytes, struct completion *completion)
{
    const ucp_request_param_t param = ucx_param(completion);
    return ucx_pending(ucp_get_nbx(from.ep, to, bytes, from.address, from.key, &param), from.peer,
                       completion);
}

bool remote_atomic(struct remote word, enum atomic_kind kind, const void *operand, void *reply,
                   size_t bytes, struct completion *completion)
{
    static const ucp_atomic_op_t codes[] = {
        [ATOMIC_ADD] = UCP_ATOMIC_OP_ADD,   [ATOMIC_AND] = UCP_ATOMIC_OP_AND,
        [ATOMIC_OR] = UCP_ATOMIC_OP_OR,     [ATOMIC_XOR] = UCP_ATOMIC_OP_XOR,
        [ATOMIC_SWAP] = UCP_ATOMIC_OP_SWAP, [ATOMIC_COMPARE_SWAP] = UCP_ATOMIC_OP_CSWAP,
    };
    ucp_request_param_t param = ucx_param(completion);
    param.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | (reply ? UCP_OP_ATTR_FIELD_REPLY_BUFFER : 0);
    param.datatype = ucp_dt_make_contig(bytes);
    param.reply_buffer = reply;
    return ucx_pending(
        ucp_atomic_op_nbx(word.ep, codes[kind], operand, 1, word.address, word.key, &param),
        word.peer, completion);
}

bool remote_flush(struct remote place, struct completion *completion)
{
    const ucp_request_param_t param = ucx_param(completion);
    return ucx_pending(ucp_ep_flush_nbx(place.ep, &param), place.peer, completion);
}
