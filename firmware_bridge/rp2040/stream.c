#include "stream.h"

#include "hardware/timer.h"
#include "mains.h"
#include "outbox.h"
#include "protocol.h"
#include "sampler.h"
#include "strain.h"

#define DEFAULT_RATE_HZ 250000
#define FALLBACK_RATE_HZ 192000
#define MAX_FRAME_SAMPLES 2048u
#define LONGEST_FRAME_S 0.01 /* under a mains cycle, since a frame holds one crossing */
#define SECOND_US 1000000

static hello_t hello = {.scale = 1.0 / 2048, .adc_bits = 12, .unit = "full scale"};
static sample_frame_t frame;
static uint32_t position; /* the sampler's, of the next frame */
static uint32_t second_began_us, queued_frames, dropped_frames;
static strain_t strain;

static void queue_hello(void) {
    uint8_t bytes[HELLO_BYTES];
    frame.tag = encode_hello(bytes, &hello);
    outbox_put(bytes, sizeof bytes);
}

static void sample_at(uint32_t rate_hz) {
    hello.rate_hz = sampler_start(rate_hz);
    mains_forget();
    position = 0;
    strain = (strain_t){0};
    /* A power of two, so that no frame straddles the end of the ring. */
    frame.count = MAX_FRAME_SAMPLES;
    while (frame.count > hello.rate_hz * LONGEST_FRAME_S) {
        frame.count /= 2;
    }
}

static void queue_frame(bool is_overwritten) {
    static uint8_t bytes[SAMPLE_FRAME_BYTES(MAX_FRAME_SAMPLES)];
    frame.codes = sampler_codes(position);
    frame.zero_crossing = mains_crossing_in(position, frame.count);
    frame.overrun |= sampler_take_overflow();
    /* Room is left for a hello, without which the frames after it could not be read. */
    if (is_overwritten || outbox_room() < SAMPLE_FRAME_BYTES(frame.count) + HELLO_BYTES) {
        frame.overrun = true;
        dropped_frames++;
    } else {
        outbox_put(bytes, encode_samples(bytes, &frame));
        frame.overrun = false;
        queued_frames++;
    }
    frame.counter += frame.count;
    position += frame.count;
}

static void begin_second(void) {
    second_began_us = time_us_32();
    queued_frames = dropped_frames = 0;
    queue_hello();
}

void stream_start(const char *device_id, uint32_t rate_hz) {
    outbox_clear();
    hello.device_id = device_id;
    hello.stream_id = time_us_32(); /* the host's timing makes it differ from boot to boot */
    frame = (sample_frame_t){0};
    sample_at(rate_hz ? rate_hz : DEFAULT_RATE_HZ);
    begin_second();
}

bool stream_advance(void) {
    bool has_advanced = false;
    for (uint32_t waiting; (waiting = sampler_position() - position) >= frame.count;) {
        queue_frame(waiting > RING_SAMPLES - 2 * MAX_FRAME_SAMPLES);
        has_advanced = true;
    }
    if (time_us_32() - second_began_us >= SECOND_US) {
        if (is_link_too_slow(&strain, queued_frames, dropped_frames) &&
            hello.rate_hz > FALLBACK_RATE_HZ) {
            sample_at(FALLBACK_RATE_HZ);
        }
        begin_second();
    }
    return has_advanced;
}
