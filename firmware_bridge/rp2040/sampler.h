/* ADC0 (GP26) -> DMA -> a ring in memory, with no gap and no work for the processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RING_SAMPLES 16384u

void sampler_init(void);

/* Starts again from position 0, at the nearest rate that the clock gives. Returns that rate. */
double sampler_start(uint32_t rate_hz);
void sampler_stop(void);

/* Samples taken since the start, modulo 2^32. Interrupt handlers may call it. */
uint32_t sampler_position(void);

/* Valid until RING_SAMPLES later. The ring wraps at each multiple of RING_SAMPLES. */
const uint16_t *sampler_codes(uint32_t position);

/* Whether the ADC's own queue has overflowed since the last call. */
bool sampler_take_overflow(void);
