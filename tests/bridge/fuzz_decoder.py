"""Coverage-guided fuzzing of the decoder and receiver, with atheris: `make fuzz`."""

import sys

import atheris

with atheris.instrument_imports(include=["hissgear_bridge"]):
    from hissgear_bridge.decoder import MAX_FRAME_BYTES, Decoder
    from hissgear_bridge.protocol import Encoding, SampleFrame, encode, envelope
    from hissgear_bridge.receiver import Receiver

from tests.bridge.wire import blocks_in, frame, hello, is_right

HELLO = encode(hello())
FRAMES = [frame(16 * index, 16, encoding=list(Encoding)[index % 3]) for index in range(6)]


def pieces(stream, size):
    return [stream[at : at + size] for at in range(0, len(stream), size)]


def check_damaged_stream(choices):
    """True frames amid any damage: none gives a wrong sample, and each whole one is found."""
    stream, whole = HELLO, set()
    for index, content in enumerate(FRAMES):
        stream += choices.ConsumeBytes(choices.ConsumeIntInRange(0, 40))
        if choices.ConsumeBool():
            at = choices.ConsumeIntInRange(0, len(content))
            inserted = choices.ConsumeBytes(choices.ConsumeIntInRange(0, 8))
            content = content[:at] + inserted + content[at + choices.ConsumeIntInRange(0, 80) :]
        else:
            whole.add(16 * index)
        stream += content
    decoder = Decoder()
    counters = {
        m.counter for m in decoder.feed(stream) + decoder.finish() if isinstance(m, SampleFrame)
    }
    assert whole <= counters
    receiver = Receiver()
    for piece in pieces(stream, choices.ConsumeIntInRange(7, 400)):
        assert all(map(is_right, blocks_in(receiver.feed(piece))))


def check_hostile_payloads(choices):
    """A fuzzer cannot guess a checksum, so its payloads are given true ones."""
    stream = HELLO
    for _ in range(choices.ConsumeIntInRange(1, 5)):
        kind, version = choices.ConsumeIntInRange(0, 4), choices.PickValueInList([1, 1, 1, 2])
        template = choices.PickValueInList([b"", hello().payload(), FRAMES[0][8:12]])
        payload = choices.ConsumeBytes(choices.ConsumeIntInRange(0, 70))
        payload = payload + template[len(payload) :] if kind == 1 else template + payload
        stream += envelope(kind, payload, version=version)
    stream += choices.ConsumeBytes(choices.remaining_bytes())
    decoder, found = Decoder(), []
    for piece in pieces(stream, 29):
        found += decoder.feed(piece)
        assert decoder.held_bytes < MAX_FRAME_BYTES
    assert found == Decoder().feed(stream)
    receiver = Receiver()
    receiver.feed(stream)
    receiver.finish()


def check(content):
    choices = atheris.FuzzedDataProvider(content)
    (check_damaged_stream if choices.ConsumeBool() else check_hostile_payloads)(choices)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
