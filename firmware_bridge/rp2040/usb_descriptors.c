#include "usb_descriptors.h"

#include "pico/unique_id.h"
#include "tusb.h"

/* Raspberry Pi's ids for a Pico SDK serial port. Hosts tell this one by its product name. */
#define VENDOR_ID 0x2E8A
#define PRODUCT_ID 0x000A

#define NOTIFY_ENDPOINT 0x81
#define OUT_ENDPOINT 0x02
#define IN_ENDPOINT 0x82
#define PACKET_BYTES 64
#define CURRENT_MA 100
#define US_ENGLISH 0x0409
#define MAX_LETTERS 31

enum { LANGUAGES, MANUFACTURER, PRODUCT, SERIAL_NUMBER };

const char *board_id(void) {
    static char id[2 * PICO_UNIQUE_BOARD_ID_SIZE_BYTES + 1];
    pico_get_unique_board_id_string(id, sizeof id);
    return id;
}

const uint8_t *tud_descriptor_device_cb(void) {
    static const tusb_desc_device_t device = {
        .bLength = sizeof device,
        .bDescriptorType = TUSB_DESC_DEVICE,
        .bcdUSB = 0x0200,
        .bDeviceClass = TUSB_CLASS_MISC,
        .bDeviceSubClass = MISC_SUBCLASS_COMMON,
        .bDeviceProtocol = MISC_PROTOCOL_IAD,
        .bMaxPacketSize0 = CFG_TUD_ENDPOINT0_SIZE,
        .idVendor = VENDOR_ID,
        .idProduct = PRODUCT_ID,
        .bcdDevice = 0x0100,
        .iManufacturer = MANUFACTURER,
        .iProduct = PRODUCT,
        .iSerialNumber = SERIAL_NUMBER,
        .bNumConfigurations = 1,
    };
    return (const uint8_t *)&device;
}

const uint8_t *tud_descriptor_configuration_cb(uint8_t index) {
    static const uint8_t configuration[] = {
        TUD_CONFIG_DESCRIPTOR(1, 2, 0, TUD_CONFIG_DESC_LEN + TUD_CDC_DESC_LEN, 0, CURRENT_MA),
        TUD_CDC_DESCRIPTOR(0, 0, NOTIFY_ENDPOINT, 8, OUT_ENDPOINT, IN_ENDPOINT, PACKET_BYTES),
    };
    (void)index;
    return configuration;
}

const uint16_t *tud_descriptor_string_cb(uint8_t index, uint16_t language) {
    static uint16_t descriptor[1 + MAX_LETTERS];
    const char *texts[] = {
        [MANUFACTURER] = "hissgear",
        [PRODUCT] = "hissgear sensor board",
        [SERIAL_NUMBER] = board_id(),
    };
    (void)language;
    if (index > SERIAL_NUMBER) {
        return NULL;
    }
    size_t length = 1;
    if (index == LANGUAGES) {
        descriptor[length++] = US_ENGLISH;
    } else {
        for (const char *letter = texts[index]; *letter; letter++) {
            descriptor[length++] = (uint16_t)*letter;
        }
    }
    descriptor[0] = (uint16_t)(TUSB_DESC_STRING << 8 | 2 * length);
    return descriptor;
}
