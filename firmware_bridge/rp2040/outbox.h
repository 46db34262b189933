/* Frames that wait for USB: a third of a second of them, to ride out a busy host. Portable. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OUTBOX_BYTES (128 * 1024)

void outbox_clear(void);
size_t outbox_room(void);

/* Takes all of the bytes or none. */
bool outbox_put(const uint8_t *bytes, size_t size);

/* Points at the oldest bytes, and returns how many lie there in a row. */
size_t outbox_peek(const uint8_t **bytes);
void outbox_remove(size_t size);
