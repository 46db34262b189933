#include "outbox.h"

#include <string.h>

static uint8_t ring[OUTBOX_BYTES];
static size_t oldest;
static size_t held;

static size_t smaller(size_t one, size_t other) { return one < other ? one : other; }

void outbox_clear(void) { oldest = held = 0; }

size_t outbox_room(void) { return OUTBOX_BYTES - held; }

bool outbox_put(const uint8_t *bytes, size_t size) {
    if (size > outbox_room()) {
        return false;
    }
    size_t end = (oldest + held) % OUTBOX_BYTES;
    size_t before_wrap = smaller(size, OUTBOX_BYTES - end);
    memcpy(ring + end, bytes, before_wrap);
    memcpy(ring, bytes + before_wrap, size - before_wrap);
    held += size;
    return true;
}

size_t outbox_peek(const uint8_t **bytes) {
    *bytes = ring + oldest;
    return smaller(held, OUTBOX_BYTES - oldest);
}

void outbox_remove(size_t size) {
    oldest = (oldest + size) % OUTBOX_BYTES;
    held -= size;
}
