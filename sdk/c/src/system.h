/* The operating system's part: a clock, and a UDP socket that never waits. */
#ifndef WD_SYSTEM_H
#define WD_SYSTEM_H

#include <stdbool.h>

#include "worldd.h"

bool wd_system_start(void);
void wd_system_stop(void);
double wd_system_clock(void *unused);

/* Its user is an intptr_t that holds the socket. */
worldd_transport wd_udp_transport(void);

#endif
