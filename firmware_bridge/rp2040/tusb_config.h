#pragma once

#define CFG_TUSB_RHPORT0_MODE OPT_MODE_DEVICE
#define CFG_TUD_CDC 1
#define CFG_TUD_CDC_RX_BUFSIZE 1024
#define CFG_TUD_CDC_TX_BUFSIZE 4096
/* Long transfers go on from the interrupt, so the bus stays busy while a frame is encoded. */
#define CFG_TUD_CDC_EP_BUFSIZE 1024
