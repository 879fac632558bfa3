#include "system.h"

#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>

typedef SOCKET descriptor;
typedef int byte_count;

bool wd_system_start(void) {
    WSADATA data;
    return WSAStartup(MAKEWORD(2, 2), &data) == 0;
}

void wd_system_stop(void) { WSACleanup(); }

double wd_system_clock(void *unused) {
    LARGE_INTEGER count, rate;
    (void)unused;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (double)count.QuadPart * 1000 / (double)rate.QuadPart;
}

static bool never_wait(descriptor s) {
    u_long on = 1;
    return ioctlsocket(s, (long)FIONBIO, &on) == 0;
}

static bool error_passes(void) {
    int error = WSAGetLastError();
    return error == WSAEWOULDBLOCK || error == WSAEINTR || error == WSAENOBUFS || error == WSAEMSGSIZE;
}
#else
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

typedef int descriptor;
typedef size_t byte_count;
#define INVALID_SOCKET (-1)
#define closesocket close

bool wd_system_start(void) { return true; }
void wd_system_stop(void) {}

double wd_system_clock(void *unused) {
    struct timespec now = {0, 0};
    (void)unused;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1000 + (double)now.tv_nsec / 1e6;
}

static bool never_wait(descriptor s) {
#ifdef SO_NOSIGPIPE
    int on = 1; /* iOS takes a suspended app's sockets away */
    setsockopt(s, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    return fcntl(s, F_SETFL, O_NONBLOCK) == 0 && fcntl(s, F_SETFD, FD_CLOEXEC) == 0;
}

static bool error_passes(void) { return errno == EAGAIN || errno == EINTR || errno == ENOBUFS; }
#endif

static descriptor socket_of(void *user) { return (descriptor) * (intptr_t *)user; }

static descriptor connect_to(const struct addrinfo *address) {
    descriptor s = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (s == INVALID_SOCKET) return s;
    if (never_wait(s) && connect(s, address->ai_addr, (socklen_t)address->ai_addrlen) == 0) return s;
    closesocket(s);
    return INVALID_SOCKET;
}

static struct addrinfo *resolve(const char *address) {
    const char *port = strrchr(address, ':');
    struct addrinfo hints = {0}, *found = NULL;
    char host[300];
    if (!port || port - address >= (ptrdiff_t)sizeof host) return NULL;
    int bracketed = address[0] == '[' && port[-1] == ']';
    (void)snprintf(host, sizeof host, "%.*s", (int)(port - address) - 2 * bracketed, address + bracketed);
    hints.ai_socktype = SOCK_DGRAM;
    return getaddrinfo(host, port + 1, &hints, &found) == 0 ? found : NULL;
}

static int32_t open_udp(void *user, const char *udp, const char *websocket, int32_t round) {
    struct addrinfo *found = resolve(udp), *address = found;
    descriptor s = INVALID_SOCKET;
    int32_t count = 0;
    (void)websocket;
    for (; address; address = address->ai_next) count++;
    /* Each round begins with another of the name's addresses, since IPv6 may lead nowhere. */
    for (int32_t i = 0; i < 2 * count && s == INVALID_SOCKET; i++) {
        address = address && address->ai_next ? address->ai_next : found;
        if (i >= round % count) s = connect_to(address);
    }
    if (found) freeaddrinfo(found);
    *(intptr_t *)user = (intptr_t)s;
    return s == INVALID_SOCKET ? -1 : 0;
}

static int32_t send_udp(void *user, const uint8_t *packet, size_t size) {
    return send(socket_of(user), (const char *)packet, (byte_count)size, 0) >= 0 || error_passes() ? 0 : -1;
}

static int32_t receive_udp(void *user, uint8_t *packet, size_t capacity) {
    int32_t size = (int32_t)recv(socket_of(user), (char *)packet, (byte_count)capacity, 0);
    return size < 0 && error_passes() ? 0 : size;
}

static void close_udp(void *user) { closesocket(socket_of(user)); }

worldd_transport wd_udp_transport(void) { return (worldd_transport){open_udp, send_udp, receive_udp, close_udp}; }
