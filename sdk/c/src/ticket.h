/* A ticket, and the list of nodes that it begins with. */
#ifndef WD_TICKET_H
#define WD_TICKET_H

#include "text.h"

enum { WD_MAX_CLAIM_BYTES = 900 };

typedef struct {
    char *udp, *websocket;
} wd_node;

typedef struct {
    uint8_t key[32], claim[WD_MAX_CLAIM_BYTES];
    size_t claim_size;
    wd_node *nodes;
    size_t node_count;
} wd_ticket;

/* The caller frees it, also after a failure. */
worldd_result wd_ticket_parse(wd_ticket *ticket, const char *text);
/* Replaces the nodes, unless there is a fault. */
void wd_ticket_read_nodes(wd_ticket *ticket, wd_reader *r);
void wd_ticket_free(wd_ticket *ticket);

#endif
