/* Rising edges on the sync input (GP22), as positions of the sampler. */
#pragma once

#include <stdint.h>

void mains_init(void);

/* For when the sampler starts again. */
void mains_forget(void);

/* The index of the crossing among `count` samples from `position`, or NO_CROSSING.
 * Positions must rise from call to call. */
uint16_t mains_crossing_in(uint32_t position, uint32_t count);
