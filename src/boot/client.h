/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files that call PMIx share. */
#ifndef ORIEL_BOOT_CLIENT_H
#define ORIEL_BOOT_CLIENT_H

#include "boot/boot.h"

#include <pmix.h>

#define PMIX_FAIL(call, code)                                                                      \
    FAIL((code) == PMIX_ERR_NOMEM ? ORIEL_ERR_NO_MEMORY : ORIEL_ERR_LAUNCHER, "%s: %s", call,      \
         PMIx_Error_string(code))

extern INTERNAL pmix_proc_t boot_self;

#endif
