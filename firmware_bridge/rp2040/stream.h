/* From the sampler's ring to frames in the outbox. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A rate of 0 asks for the default. */
void stream_start(const char *device_id, uint32_t rate_hz);

/* Queues what is due. False when the ADC has given no new frame since the last call. */
bool stream_advance(void);
