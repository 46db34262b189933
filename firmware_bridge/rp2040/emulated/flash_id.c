/* rp2040js has neither a boot ROM nor a flash chip to ask for its id. */

#include <stdint.h>
#include <string.h>

void __wrap_flash_get_unique_id(uint8_t *id) { memcpy(id, "\xE6\x61\x00\x00\x00\x00\x20\x40", 8); }
