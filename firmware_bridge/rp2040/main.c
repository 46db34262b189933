/* hissgear's sensor board: streams its ADC over USB serial while a host has the port open. */

#include "hardware/gpio.h"
#include "hardware/sync.h"
#include "hardware/watchdog.h"
#include "mains.h"
#include "outbox.h"
#include "pico/time.h"
#include "protocol.h"
#include "sampler.h"
#include "stream.h"
#include "tusb.h"
#include "usb_descriptors.h"

#define WATCHDOG_MS 1000
#define WAKE_MS 20
/* A host empties the port as it opens it, so streaming waits this long for its command. */
#define START_WAIT_US 1000000

static bool is_streaming;

static void set_streaming(bool on) {
    is_streaming = on;
    gpio_put(PICO_DEFAULT_LED_PIN, on);
}

static void start(uint32_t rate_hz) {
    tud_cdc_write_clear();
    stream_start(board_id(), rate_hz);
    set_streaming(true);
}

static void follow_host(void) {
    static start_reader_t reader;
    static uint32_t closed_us;
    if (!tud_cdc_connected()) {
        closed_us = time_us_32();
        if (is_streaming) {
            sampler_stop();
            set_streaming(false);
        }
        return;
    }
    uint32_t rate_hz;
    while (tud_cdc_available()) {
        if (read_start(&reader, (uint8_t)tud_cdc_read_char(), &rate_hz)) {
            start(rate_hz);
        }
    }
    if (!is_streaming && time_us_32() - closed_us >= START_WAIT_US) {
        start(0);
    }
}

static void feed_usb(void) {
    const uint8_t *bytes;
    size_t size;
    while ((size = MIN(outbox_peek(&bytes), tud_cdc_write_available()))) {
        outbox_remove(tud_cdc_write(bytes, size));
    }
    tud_cdc_write_flush();
}

static void set_output(uint pin, bool level) {
    gpio_init(pin);
    gpio_put(pin, level);
    gpio_set_dir(pin, GPIO_OUT);
}

static bool wake(repeating_timer_t *timer) {
    (void)timer;
    return true;
}

int main(void) {
    watchdog_enable(WATCHDOG_MS, true);
    set_output(PICO_DEFAULT_LED_PIN, false);
    set_output(PICO_SMPS_MODE_PIN, true); /* the regulator's power-saving mode ripples in the band */
    sampler_init();
    mains_init();
    tusb_init();
    static repeating_timer_t timer;
    add_repeating_timer_ms(WAKE_MS, wake, NULL, &timer);

    for (;;) {
        tud_task();
        follow_host();
        /* An ADC that stops is as dead as a loop that stops. */
        if (!is_streaming || stream_advance()) {
            watchdog_update();
        }
        if (is_streaming) {
            feed_usb();
        }
        if (!tud_task_event_ready()) {
            __wfe();
        }
    }
}
