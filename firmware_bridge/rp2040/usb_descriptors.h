#pragma once

/* The flash chip's unique id, as 16 hex digits: the USB serial number, and the hello's id. */
const char *board_id(void);
