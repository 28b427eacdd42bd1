dnl SPDX-License-Identifier: BSD-3-Clause
dnl oriel-report gets the first Python that has matplotlib, or else the first that is new enough.
AC_ARG_VAR([PYTHON], [Python 3.10 or later, for oriel-report])
AS_IF([test -z "$PYTHON"], [
    AC_MSG_CHECKING([for Python 3.10 or later])
    AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3], [
        if "$ac_path_PYTHON" -c 'import sys; sys.exit(sys.hexversion < 0x30a0000)' 2>/dev/null; then
            "$ac_path_PYTHON" -c 'import matplotlib' 2>/dev/null && ac_path_PYTHON_found=:
            if $ac_path_PYTHON_found || test -z "$ac_cv_path_PYTHON"; then
                ac_cv_path_PYTHON=$ac_path_PYTHON
            fi
        fi], [:])
    PYTHON=$ac_cv_path_PYTHON
    AC_MSG_RESULT([${PYTHON:-none, so there will be no oriel-report}])
])
AM_CONDITIONAL([HAVE_PYTHON], [test -n "$PYTHON"])
