/* SPDX-License-Identifier: BSD-3-Clause */
/* Status texts, each thread's last message, and warnings. */
#include "base/base.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static const char *const status_texts[] = {
    [ORIEL_OK] = "success",
    [ORIEL_ERR_ARG] = "invalid argument",
    [ORIEL_ERR_RANK] = "invalid rank",
    [ORIEL_ERR_RANGE] = "access outside the window",
    [ORIEL_ERR_COUNT] = "invalid count",
    [ORIEL_ERR_TYPE] = "invalid type",
    [ORIEL_ERR_OP] = "invalid operation",
    [ORIEL_ERR_EPOCH] = "no epoch, or the wrong one",
    [ORIEL_ERR_ASSERT] = "invalid assertion",
    [ORIEL_ERR_LOCK_TYPE] = "invalid lock type",
    [ORIEL_ERR_FLAVOR] = "wrong window flavor",
    [ORIEL_ERR_ATTACH] = "memory cannot be attached or detached",
    [ORIEL_ERR_INFO] = "info keys do not agree",
    [ORIEL_ERR_SETTING] = "invalid setting",
    [ORIEL_ERR_STATE] = "not initialised, or initialised twice",
    [ORIEL_ERR_LAUNCHER] = "no working PMIx launcher",
    [ORIEL_ERR_NO_MEMORY] = "out of memory or descriptors",
    [ORIEL_ERR_TRANSPORT] = "transport failure",
    [ORIEL_ERR_UNSUPPORTED] = "not supported",
    [ORIEL_ERR_PEER_FAILED] = "a peer has failed",
};

/* Messages live on the heap: a library that is loaded late gets little thread-local space. */
static pthread_key_t message_key;
static bool have_key;
static THREAD_LOCAL bool failed;

__attribute__((constructor)) static void make_key(void)
{
    have_key = pthread_key_create(&message_key, free) == 0;
}

const char *oriel_status_text(oriel_status_t status)
{
    return (size_t)status < LENGTH(status_texts) ? status_texts[status] : "unknown status";
}

const char *oriel_last_error(void)
{
    const char *text = have_key ? pthread_getspecific(message_key) : NULL;
    return text ? text : failed ? "out of memory for the message" : "";
}

void set_last_error(const char *format, ...)
{
    char text[MESSAGE_BYTES]; /* an argument may be the previous message */
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    failed = true;
    if (!have_key)
        return;
    char *old = pthread_getspecific(message_key), *copy = malloc_vital(sizeof text);
    if (copy)
        memcpy(copy, text, sizeof text);
    free(pthread_setspecific(message_key, copy) == 0 ? old : copy);
}

void warn(const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    (void)fprintf(stderr, "oriel: warning: %s\n", text);
}
