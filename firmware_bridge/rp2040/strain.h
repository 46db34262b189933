/* Decides when the link is too slow for the rate. Portable. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    uint32_t strained_s;
    uint32_t clean_s;
} strain_t;

/* Call it each second, with that second's frames. True when the rate should step down. */
bool is_link_too_slow(strain_t *strain, uint32_t queued_frames, uint32_t dropped_frames);
