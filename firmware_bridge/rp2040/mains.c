#include "mains.h"

#include "hardware/gpio.h"
#include "hardware/timer.h"
#include "protocol.h"
#include "sampler.h"

#define SYNC_PIN 22
/* Over half a cycle at 50 Hz, so chatter at the falling edge is ignored; under one at 60 Hz. */
#define HOLD_OFF_US 13000
#define SLOTS 8u

static volatile uint32_t crossings[SLOTS];
static volatile uint32_t written, taken;

static void on_rising_edge(uint pin, uint32_t events) {
    static uint32_t previous_us;
    (void)pin, (void)events;
    uint32_t position = sampler_position();
    uint32_t now_us = time_us_32();
    if (now_us - previous_us >= HOLD_OFF_US && written - taken < SLOTS) {
        previous_us = now_us;
        crossings[written % SLOTS] = position;
        written++;
    }
}

void mains_init(void) {
    gpio_init(SYNC_PIN);
    gpio_pull_down(SYNC_PIN);
    gpio_set_irq_enabled_with_callback(SYNC_PIN, GPIO_IRQ_EDGE_RISE, true, on_rising_edge);
}

void mains_forget(void) { taken = written; }

uint16_t mains_crossing_in(uint32_t position, uint32_t count) {
    while (taken != written) {
        int32_t index = (int32_t)(crossings[taken % SLOTS] - position);
        if (index >= (int32_t)count) {
            break;
        }
        taken++;
        if (index >= 0) {
            return (uint16_t)index;
        }
    }
    return NO_CROSSING;
}
