/* The client's end of Noise_NK_25519_ChaChaPoly_SHA256, on libsodium's primitives. */
#ifndef WD_HANDSHAKE_H
#define WD_HANDSHAKE_H

#include "bytes.h"
#include "worldd.h"

enum { WD_HELLO = 1, WD_COOKIE, WD_ACCEPT, WD_REFUSAL, WD_SEALED };
enum { WD_KEY_BYTES = 32, WD_TAG_BYTES = 16, WD_TOKEN_BYTES = 8, WD_COOKIE_BYTES = 16 };
/* Where a hello has its cookie; and the payload that makes it as long as it must be. */
enum { WD_HELLO_COOKIE = 2 + WD_TOKEN_BYTES, WD_LEAST_PAYLOAD = 182 };

typedef struct {
    uint8_t hash[32], chain[32], key[WD_KEY_BYTES];
} wd_transcript;

typedef struct {
    uint8_t token[WD_TOKEN_BYTES], ephemeral[WD_KEY_BYTES]; /* the caller draws these */
    wd_transcript transcript;
    uint8_t hello[WORLDD_MAX_PACKET];
    size_t hello_size;
} wd_handshake;

typedef struct {
    uint8_t send[WD_KEY_BYTES], receive[WD_KEY_BYTES];
} wd_keys;

/* Makes the hello, of a payload of up to 1,100 bytes. It fails for a key that is no one's. */
bool wd_handshake_begin(wd_handshake *h, const uint8_t *node_key, wd_span payload);

/* Opens Noise's second message into a buffer of its size. One that is forged leaves no trace. */
bool wd_handshake_finish(const wd_handshake *h, wd_span message, uint8_t *plain, size_t *size, wd_keys *keys);

/* The result of sealing has room for the tag, and may be where the plain text is. */
void wd_seal(uint8_t *sealed, wd_span plain, wd_span header, uint64_t counter, const uint8_t *key);
bool wd_open(uint8_t *plain, wd_span sealed, wd_span header, uint64_t counter, const uint8_t *key);

#endif
