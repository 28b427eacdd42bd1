/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps other users away from the PMIx server.
 *
 * PMIx listens on loopback TCP, believes the user id that a client claims, and stalls on a client
 * that says nothing. It has no hook before its handshake, so this file stands in for libc's accept,
 * and asks the kernel who owns the other end.
 */
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NOBODY = -1 };

/* Returns the user whose process holds the socket that leads from `from` to `to`. */
static int64_t owner(int kernel, const struct sockaddr_in *from, const struct sockaddr_in *to)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } query = {
        {.nlmsg_len = sizeof query,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET,
         .sdiag_protocol = IPPROTO_TCP,
         .id = {.idiag_sport = from->sin_port,
                .idiag_dport = to->sin_port,
                .idiag_src = {from->sin_addr.s_addr},
                .idiag_dst = {to->sin_addr.s_addr},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    if (send(kernel, &query, sizeof query, 0) < 0 ||
        recv(kernel, &answer, sizeof answer, 0) != (ssize_t)sizeof answer ||
        answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || answer.body.idiag_inode == 0)
        return NOBODY;
    return answer.body.idiag_uid;
}

/* Where the kernel cannot tell, nobody owns either end, and the job's secret name is the guard. */
static bool same_user(int connection)
{
    struct sockaddr_in here = {0};
    struct sockaddr_in there = {0};
    if (getsockname(connection, (struct sockaddr *)&here, &(socklen_t){sizeof here}) != 0 ||
        getpeername(connection, (struct sockaddr *)&there, &(socklen_t){sizeof there}) != 0)
        return false;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool same = owner(kernel, &there, &here) == owner(kernel, &here, &there);
    close(kernel);
    return same;
}

int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict length)
{
    int connection = accept4(listener, address, length, SOCK_CLOEXEC);
    if (connection < 0 || same_user(connection))
        return connection;
    close(connection);
    errno = EAGAIN; /* The one error after which every PMIx goes on listening. */
    return -1;
}
