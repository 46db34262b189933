#include "sampler.h"

#include "hardware/adc.h"
#include "hardware/dma.h"
#include "hardware/irq.h"

#define SIGNAL_PIN 26
#define ADC_INPUT 0
#define ADC_CLOCK_HZ 48000000u
#define SHORTEST_PERIOD 100u /* ADC clocks; a conversion takes 96 */
#define LONGEST_PERIOD 6000u
#define RING_ADDRESS_BITS 15
#define LEG_SAMPLES 512u

static uint16_t ring[RING_SAMPLES] __attribute__((aligned(1 << RING_ADDRESS_BITS)));
static_assert(sizeof ring == 1 << RING_ADDRESS_BITS, "DMA wraps by masking the address");

/* `mover` copies one leg of samples. `restarter` then sets it going again. */
static uint mover, restarter;
static uint32_t leg_samples = LEG_SAMPLES;

/* Never a whole ring behind, so the write address tells the rest. */
static volatile uint32_t known_position;

uint32_t sampler_position(void) {
    uint32_t known = known_position;
    /* As the ring wraps, the address may read just below it (erratum RP2040-E12): % mends that. */
    uint32_t index = (dma_channel_hw_addr(mover)->write_addr - (uintptr_t)ring) / sizeof *ring;
    return known + (index - known) % RING_SAMPLES;
}

static void on_leg_done(void) {
    dma_channel_acknowledge_irq0(mover);
    known_position = sampler_position();
}

static void start_dma(void) {
    dma_channel_config config = dma_channel_get_default_config(restarter);
    channel_config_set_read_increment(&config, false);
    dma_channel_configure(restarter, &config, &dma_channel_hw_addr(mover)->al1_transfer_count_trig,
                          &leg_samples, 1, false);

    config = dma_channel_get_default_config(mover);
    channel_config_set_transfer_data_size(&config, DMA_SIZE_16);
    channel_config_set_read_increment(&config, false);
    channel_config_set_write_increment(&config, true);
    channel_config_set_ring(&config, true, RING_ADDRESS_BITS);
    channel_config_set_dreq(&config, DREQ_ADC);
    channel_config_set_chain_to(&config, restarter);
    dma_channel_configure(mover, &config, ring, &adc_hw->fifo, LEG_SAMPLES, true);
}

void sampler_init(void) {
    adc_init();
    adc_gpio_init(SIGNAL_PIN);
    adc_select_input(ADC_INPUT);
    adc_fifo_setup(true, true, 1, false, false);
    mover = (uint)dma_claim_unused_channel(true);
    restarter = (uint)dma_claim_unused_channel(true);
    irq_set_exclusive_handler(DMA_IRQ_0, on_leg_done);
    irq_set_enabled(DMA_IRQ_0, true);
}

double sampler_start(uint32_t rate_hz) {
    sampler_stop();
    /* A whole number of clocks: a fractional divider would jitter. */
    uint32_t period = (ADC_CLOCK_HZ + rate_hz / 2) / rate_hz;
    period = MIN(MAX(period, SHORTEST_PERIOD), LONGEST_PERIOD);
    adc_hw->div = (period - 1) << ADC_DIV_INT_LSB;
    known_position = 0;
    sampler_take_overflow();
    start_dma();
    dma_channel_set_irq0_enabled(mover, true);
    adc_run(true);
    return (double)ADC_CLOCK_HZ / period;
}

void sampler_stop(void) {
    adc_run(false);
    /* An abort can raise the interrupt (erratum RP2040-E13), and must not set off the chain. */
    dma_channel_set_irq0_enabled(mover, false);
    hw_clear_bits(&dma_channel_hw_addr(restarter)->al1_ctrl, DMA_CH0_CTRL_TRIG_EN_BITS);
    dma_channel_abort(restarter);
    dma_channel_abort(mover);
    dma_channel_acknowledge_irq0(mover);
    adc_fifo_drain();
}

const uint16_t *sampler_codes(uint32_t position) { return ring + position % RING_SAMPLES; }

bool sampler_take_overflow(void) {
    uint32_t status = adc_hw->fcs;
    if (status & ADC_FCS_OVER_BITS) {
        adc_hw->fcs = status; /* writing the flag clears it */
    }
    return status & ADC_FCS_OVER_BITS;
}
