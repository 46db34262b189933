#include "strain.h"

/* One pause of the host spoils two seconds at most: its first and its last. */
#define STRAINED_S_TO_STEP_DOWN 3
#define CLEAN_S_TO_FORGET 10

bool is_link_too_slow(strain_t *strain, uint32_t queued_frames, uint32_t dropped_frames) {
    if (!dropped_frames) {
        if (++strain->clean_s >= CLEAN_S_TO_FORGET) {
            *strain = (strain_t){0};
        }
    } else if (queued_frames) { /* a host that reads nothing says nothing of the link */
        strain->clean_s = 0;
        strain->strained_s++;
    }
    return strain->strained_s >= STRAINED_S_TO_STEP_DOWN;
}
