#include "handshake.h"

#include <sodium.h>
#include <string.h>

enum { VERSION = 1, NONCE_BYTES = 12 };

static void spell_nonce(uint8_t *nonce, uint64_t counter) {
    for (int i = 0; i < NONCE_BYTES; i++) nonce[i] = (uint8_t)(i < 4 ? 0 : counter >> 8 * (i - 4));
}

void wd_seal(uint8_t *sealed, wd_span plain, wd_span header, uint64_t counter, const uint8_t *key) {
    uint8_t nonce[NONCE_BYTES];
    spell_nonce(nonce, counter);
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain.data, plain.size, header.data, header.size, NULL,
                                              nonce, key);
}

bool wd_open(uint8_t *plain, wd_span sealed, wd_span header, uint64_t counter, const uint8_t *key) {
    uint8_t nonce[NONCE_BYTES];
    spell_nonce(nonce, counter);
    return crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed.data, sealed.size, header.data,
                                                     header.size, nonce, key) == 0;
}

static void mix_hash(wd_transcript *t, const uint8_t *data, size_t size) {
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, t->hash, sizeof t->hash);
    crypto_hash_sha256_update(&state, data, size);
    crypto_hash_sha256_final(&state, t->hash);
}

/* Noise's HKDF, which libsodium has only from 1.0.19 on. The first result may be the chain. */
static void derive(const uint8_t *chain, const uint8_t *material, size_t size, uint8_t *first, uint8_t *second) {
    uint8_t key[32], block[33] = {1};
    crypto_auth_hmacsha256(key, material, size, chain);
    crypto_auth_hmacsha256(first, block, 1, key);
    memcpy(block, first, 32);
    block[32] = 2;
    crypto_auth_hmacsha256(second, block, sizeof block, key);
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

static bool mix_key(wd_transcript *t, const uint8_t *own_secret, const uint8_t *their_key) {
    uint8_t shared[WD_KEY_BYTES];
    if (crypto_scalarmult(shared, own_secret, their_key) != 0) return false;
    derive(t->chain, shared, sizeof shared, t->chain, t->key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

bool wd_handshake_begin(wd_handshake *h, const uint8_t *node_key, wd_span payload) {
    static const char name[] = "Noise_NK_25519_ChaChaPoly_SHA256"; /* just as long as a hash */
    uint8_t prologue[7 + WD_TOKEN_BYTES] = {'w', 'o', 'r', 'l', 'd', 'd', VERSION};
    uint8_t *own = h->hello + WD_HELLO_COOKIE + WD_COOKIE_BYTES, *sealed = own + WD_KEY_BYTES;
    wd_transcript *t = &h->transcript;
    memset(h->hello, 0, sizeof h->hello);
    h->hello[0] = WD_HELLO;
    h->hello[1] = VERSION;
    memcpy(h->hello + 2, h->token, WD_TOKEN_BYTES);
    memcpy(prologue + 7, h->token, WD_TOKEN_BYTES);
    memcpy(t->hash, name, sizeof t->hash);
    memcpy(t->chain, name, sizeof t->chain);
    if (crypto_scalarmult_base(own, h->ephemeral) != 0) return false;
    mix_hash(t, prologue, sizeof prologue);
    mix_hash(t, node_key, WD_KEY_BYTES);
    mix_hash(t, own, WD_KEY_BYTES);
    if (!mix_key(t, h->ephemeral, node_key)) return false;
    size_t size = WD_MAX(payload.size, WD_LEAST_PAYLOAD);
    memcpy(sealed, payload.data, payload.size);
    wd_seal(sealed, (wd_span){sealed, size}, (wd_span){t->hash, sizeof t->hash}, 0, t->key);
    mix_hash(t, sealed, size + WD_TAG_BYTES);
    h->hello_size = (size_t)(sealed - h->hello) + size + WD_TAG_BYTES;
    return true;
}

bool wd_handshake_finish(const wd_handshake *h, wd_span message, uint8_t *plain, size_t *size, wd_keys *keys) {
    if (message.size < WD_KEY_BYTES + WD_TAG_BYTES) return false;
    wd_transcript t = h->transcript;
    wd_span sealed = {message.data + WD_KEY_BYTES, message.size - WD_KEY_BYTES};
    mix_hash(&t, message.data, WD_KEY_BYTES);
    bool opened =
        mix_key(&t, h->ephemeral, message.data) && wd_open(plain, sealed, (wd_span){t.hash, sizeof t.hash}, 0, t.key);
    if (opened) derive(t.chain, t.hash, 0, keys->send, keys->receive);
    *size = sealed.size - WD_TAG_BYTES;
    sodium_memzero(&t, sizeof t);
    return opened;
}
