"""From a sensor to blocks of samples: wire format, links, ADC sources and an emulator."""
