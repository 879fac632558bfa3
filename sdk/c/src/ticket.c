#include "ticket.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 1024 };

static void free_nodes(wd_node *nodes, size_t count) {
    for (size_t i = 0; nodes && i < count; i++) {
        free(nodes[i].udp);
        free(nodes[i].websocket);
    }
    free(nodes);
}

void wd_ticket_read_nodes(wd_ticket *ticket, wd_reader *r) {
    size_t count = (size_t)wd_read_uint(r, MAX_NODES);
    if (count == 0) wd_fail(r, WD_MALFORMED);
    wd_node *nodes = wd_allocate(r, count, sizeof *nodes);
    for (size_t i = 0; nodes && i < count; i++) {
        nodes[i].udp = wd_read_text(r);
        nodes[i].websocket = wd_read_text(r);
    }
    if (r->fault) {
        free_nodes(nodes, count);
        return;
    }
    free_nodes(ticket->nodes, ticket->node_count);
    ticket->nodes = nodes;
    ticket->node_count = count;
}

worldd_result wd_ticket_parse(wd_ticket *ticket, const char *text) {
    /* Files and shells add these, and a byte order mark. */
    static const char around[] = " \t\r\n\"\xef\xbb\xbf";
    text += strspn(text, around);
    size_t size = strcspn(text, around);
    if (strncmp(text, "wd1.", 4) != 0 || text[size + strspn(text + size, around)]) return WORLDD_BAD_TICKET;
    uint8_t *data = malloc(size);
    if (!data) return WORLDD_NO_MEMORY;
    if (sodium_base642bin(data, size, text + 4, size - 4, NULL, &size, NULL,
                          sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0) {
        size = 0;
    }
    wd_reader r = wd_reader_of((wd_span){data, size});
    wd_span key = wd_take(&r, sizeof ticket->key);
    wd_ticket_read_nodes(ticket, &r);
    wd_span claim = wd_take(&r, wd_read_uint(&r, sizeof ticket->claim));
    memcpy(ticket->key, key.data, key.size);
    memcpy(ticket->claim, claim.data, claim.size);
    ticket->claim_size = claim.size;
    free(data);
    if (r.fault == WD_OUT_OF_MEMORY) return WORLDD_NO_MEMORY;
    return r.fault ? WORLDD_BAD_TICKET : WORLDD_OK;
}

void wd_ticket_free(wd_ticket *ticket) { free_nodes(ticket->nodes, ticket->node_count); }
