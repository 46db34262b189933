/* The wire protocol of docs/protocol.md, in portable C. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ENVELOPE_BYTES 12
#define HELLO_BYTES (ENVELOPE_BYTES + 54)
#define START_BYTES (ENVELOPE_BYTES + 4)
#define SAMPLE_FRAME_BYTES(count) (ENVELOPE_BYTES + 12 + (count) / 2 * 3)
#define NO_CROSSING 0xFFFF

typedef struct {
    double rate_hz;
    double scale;
    uint32_t stream_id;
    uint8_t adc_bits;
    const char *device_id;
    const char *unit;
} hello_t;

typedef struct {
    uint32_t tag;
    uint32_t counter;
    uint16_t zero_crossing;
    bool overrun;
    const uint16_t *codes; /* 12 bits each; 2048 is zero */
    size_t count;          /* even */
} sample_frame_t;

/* Starts zeroed. */
typedef struct {
    uint8_t recent[START_BYTES];
} start_reader_t;

/* Writes HELLO_BYTES, and returns the tag that sample frames must carry. */
uint32_t encode_hello(uint8_t *out, const hello_t *hello);

/* Returns the bytes written: SAMPLE_FRAME_BYTES(frame->count). */
size_t encode_samples(uint8_t *out, const sample_frame_t *frame);

/* Takes the host's bytes one by one. True when this one completes a start command. */
bool read_start(start_reader_t *reader, uint8_t byte, uint32_t *rate_hz);
