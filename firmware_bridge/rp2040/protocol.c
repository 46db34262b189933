#include "protocol.h"

#include <string.h>

#define VERSION 1
#define HEADER_BYTES 8
#define TEXT_BYTES 16
#define PACKED_12 12

enum { KIND_HELLO = 1, KIND_SAMPLES = 2, KIND_START = 3 };

/* The CRC-32 of zlib and Ethernet. */
static uint32_t crc32(const uint8_t *bytes, size_t size) {
    static uint32_t table[256];
    if (!table[255]) {
        for (uint32_t index = 0; index < 256; index++) {
            uint32_t entry = index;
            for (int bit = 0; bit < 8; bit++) {
                entry = (entry >> 1) ^ (entry & 1 ? 0xEDB88320u : 0);
            }
            table[index] = entry;
        }
    }
    uint32_t crc = UINT32_MAX;
    while (size--) {
        crc = table[(crc ^ *bytes++) & 0xFF] ^ (crc >> 8);
    }
    return ~crc;
}

static uint8_t *put_integer(uint8_t *out, uint64_t value, size_t size) {
    for (; size; size--, value >>= 8) {
        *out++ = (uint8_t)value;
    }
    return out;
}

static uint8_t *put_double(uint8_t *out, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_integer(out, bits, sizeof bits);
}

static uint8_t *put_text(uint8_t *out, const char *text) {
    for (size_t at = 0; at < TEXT_BYTES; at++) {
        *out++ = *text ? (uint8_t)*text++ : 0;
    }
    return out;
}

/* Puts the header before a payload that ends at `end`, and the CRC after it. */
static size_t seal(uint8_t *frame, uint8_t kind, uint8_t *end) {
    size_t size = (size_t)(end - frame);
    frame[0] = 0xA5;
    frame[1] = 0x48;
    frame[2] = VERSION;
    frame[3] = kind;
    put_integer(frame + 4, size - HEADER_BYTES, 2);
    put_integer(frame + 6, crc32(frame, 6), 2);
    put_integer(end, crc32(frame, size), 4);
    return size + 4;
}

uint32_t encode_hello(uint8_t *out, const hello_t *hello) {
    uint8_t *payload = out + HEADER_BYTES;
    uint8_t *end = put_double(payload, hello->rate_hz);
    end = put_double(end, hello->scale);
    end = put_integer(end, hello->stream_id, 4);
    *end++ = hello->adc_bits;
    *end++ = 0; /* flags: a real ADC cannot wait */
    end = put_text(end, hello->device_id);
    end = put_text(end, hello->unit);
    seal(out, KIND_HELLO, end);
    return crc32(payload, (size_t)(end - payload));
}

size_t encode_samples(uint8_t *out, const sample_frame_t *frame) {
    uint8_t *end = put_integer(out + HEADER_BYTES, frame->tag, 4);
    end = put_integer(end, frame->counter, 4);
    end = put_integer(end, frame->zero_crossing, 2);
    *end++ = PACKED_12;
    *end++ = frame->overrun;
    for (const uint16_t *pair = frame->codes; pair < frame->codes + frame->count; pair += 2) {
        uint32_t both = (pair[0] & 0xFFFu) | (uint32_t)pair[1] << 12;
        *end++ = (uint8_t)both;
        *end++ = (uint8_t)(both >> 8);
        *end++ = (uint8_t)(both >> 16);
    }
    return seal(out, KIND_SAMPLES, end);
}

/* The last bytes are a command if sealing their payload gives the same bytes. */
bool read_start(start_reader_t *reader, uint8_t byte, uint32_t *rate_hz) {
    memmove(reader->recent, reader->recent + 1, START_BYTES - 1);
    reader->recent[START_BYTES - 1] = byte;

    uint8_t sealed[START_BYTES];
    memcpy(sealed, reader->recent, START_BYTES);
    seal(sealed, KIND_START, sealed + HEADER_BYTES + 4);
    if (memcmp(sealed, reader->recent, START_BYTES)) {
        return false;
    }
    const uint8_t *rate = sealed + HEADER_BYTES;
    *rate_hz = rate[0] | (uint32_t)rate[1] << 8 | (uint32_t)rate[2] << 16 | (uint32_t)rate[3] << 24;
    return true;
}
