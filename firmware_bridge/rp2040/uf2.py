"""Wraps a flash image in the UF2 blocks that an RP2040's boot ROM takes: uf2.py IN.bin OUT.uf2"""

import struct
import sys
from pathlib import Path

BLOCK = struct.Struct("<8I476sI")
START_MAGIC = (0x0A324655, 0x9E5D5157)
END_MAGIC = 0x0AB16F30
HAS_FAMILY_ID = 0x2000
RP2040_FAMILY_ID = 0xE48BFF56
FLASH_ADDRESS = 0x10000000
PAGE_BYTES = 256


def to_uf2(image: bytes) -> bytes:
    offsets = range(0, len(image), PAGE_BYTES)
    return b"".join(
        BLOCK.pack(
            *START_MAGIC,
            HAS_FAMILY_ID,
            FLASH_ADDRESS + offset,
            PAGE_BYTES,
            number,
            len(offsets),
            RP2040_FAMILY_ID,
            image[offset : offset + PAGE_BYTES],
            END_MAGIC,
        )
        for number, offset in enumerate(offsets)
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(to_uf2(Path(sys.argv[1]).read_bytes()))
