/* SPDX-License-Identifier: BSD-3-Clause */
/* An intrusive, circular list. A node that is all zero is on no list. */
#ifndef ORIEL_BASE_LIST_H
#define ORIEL_BASE_LIST_H

#include "base/base.h"

struct list {
    struct list *next, *prev;
};

/* The body may remove `node`, and no other. */
#define LIST_EACH(node, head)                                                                      \
    for (struct list * (node) = (head)->next, *after_ = (node)->next; (node) != (head);            \
         (node) = after_, after_ = (node)->next)

static inline void list_init(struct list *head)
{
    head->next = head->prev = head;
}

static inline bool list_empty(const struct list *head)
{
    return head->next == head;
}

static inline bool list_linked(const struct list *node)
{
    return node->next != NULL;
}

static inline void list_append(struct list *head, struct list *node)
{
    *node = (struct list){.next = head, .prev = head->prev};
    head->prev->next = node;
    head->prev = node;
}

static inline void list_remove(struct list *node)
{
    if (!list_linked(node))
        return;
    node->prev->next = node->next;
    node->next->prev = node->prev;
    node->next = NULL;
}

/* Removes and returns the first node, or NULL. */
static inline struct list *list_take(struct list *head)
{
    struct list *node = head->next;
    if (node == head)
        return NULL;
    head->next = node->next;
    node->next->prev = head;
    node->next = NULL;
    return node;
}

#endif
