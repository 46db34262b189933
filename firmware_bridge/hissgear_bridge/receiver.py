"""Follows one connection to a board: its bytes in, blocks and events out. No I/O."""

from collections.abc import Iterable, Iterator

from hissgear_bridge.decoder import Decoded, Decoder, Garbage, OtherVersion
from hissgear_bridge.packing import unpack
from hissgear_bridge.protocol import COUNTER_MODULUS, VERSION, Hello, SampleFrame
from hissgear_bridge.stream import Block, Event, connected


class Receiver:
    def __init__(self) -> None:
        self.hello: Hello | None = None
        self.other_version: int | None = None
        self._decoder = Decoder()
        self._next_sample: int | None = None
        self._after_gap = True
        self._run: list[SampleFrame] = []
        """Consecutive frames, unpacked together because NumPy's cost is mostly per call."""

    def feed(self, chunk: bytes) -> list[Block | Event]:
        return list(self._follow(self._decoder.feed(chunk)))

    def finish(self) -> list[Block | Event]:
        return list(self._follow(self._decoder.finish()))

    def _follow(self, messages: Iterable[Decoded]) -> Iterator[Block | Event]:
        for message in messages:
            if isinstance(message, SampleFrame):
                yield from self._on_samples(message)
            elif isinstance(message, Hello) and not (self.hello and self.hello.tag == message.tag):
                yield from self._end_run()
                yield from self._on_new_hello(message)
            elif isinstance(message, Garbage) and self.hello:  # joining mid-frame is no fault
                yield from self._end_run()
                yield Event(
                    "corruption",
                    f"{message.byte_count:,} damaged bytes were skipped. "
                    "If this repeats, try a shorter or better shielded cable.",
                    {"corrupt_bytes": message.byte_count},
                )
            elif isinstance(message, OtherVersion) and message.version != self.other_version:
                self.other_version = message.version
                details = {"version": message.version}
                yield Event("unsupported_protocol", version_remedy(message.version), details)
        yield from self._end_run()

    def _on_new_hello(self, hello: Hello) -> Iterator[Event]:
        previous, self.hello = self.hello, hello
        if previous is None:
            yield connected(hello.device_id, hello.rate_hz, protocol=VERSION)
            return
        if (hello.device_id, hello.stream_id) != (previous.device_id, previous.stream_id):
            yield self._restart(hello)
        if hello.rate_hz != previous.rate_hz:
            self._after_gap = True
            yield Event(
                "rate_change",
                f"The rate changed from {previous.rate_hz:,.10g} to {hello.rate_hz:,.10g} S/s.",
                {"rate_hz": hello.rate_hz, "previous_rate_hz": previous.rate_hz},
            )
        if hello.unit != previous.unit:
            self._after_gap = True
            yield Event("unit_change", f"The unit is now '{hello.unit}'.", {"unit": hello.unit})

    def _restart(self, hello: Hello) -> Event:
        self._next_sample = None
        self._after_gap = True
        return Event(
            "board_reset",
            "The board started again. If this repeats, check its power supply.",
            {"device": hello.device_id},
        )

    def _on_samples(self, frame: SampleFrame) -> Iterator[Block | Event]:
        if self.hello is None or frame.tag != self.hello.tag:
            return  # its rate and scale are unknown; the counter will show the loss
        expected = frame.counter if self._next_sample is None else self._next_sample
        lost_samples = (frame.counter - expected) % COUNTER_MODULUS
        if lost_samples or frame.overrun or (self._run and self._run[0].encoding != frame.encoding):
            yield from self._end_run()
        if lost_samples >= COUNTER_MODULUS // 2:  # the counter ran backwards
            yield self._restart(self.hello)
            expected, lost_samples = frame.counter, 0
        elif lost_samples or frame.overrun:
            self._after_gap = True
            yield _loss(lost_samples, expected, overrun=frame.overrun)
        self._next_sample = expected + lost_samples + frame.count
        self._run.append(frame)
        if self._next_sample // COUNTER_MODULUS > expected // COUNTER_MODULUS:
            yield from self._end_run()
            yield Event("counter_wrap", "The board's sample counter wrapped round, as is normal.")

    def _end_run(self) -> Iterator[Block]:
        frames, self._run = self._run, []
        if not frames or self.hello is None or self._next_sample is None:
            return
        first = frames[0]
        packed = b"".join([frame.packed for frame in frames])
        samples = unpack(packed, first.encoding, scale=self.hello.scale)
        after_gap, self._after_gap = self._after_gap, False
        yield Block(
            start_sample=self._next_sample - len(samples),
            samples=samples,
            rate_hz=self.hello.rate_hz,
            unit=self.hello.unit,
            clip_levels=self.hello.clip_levels,
            zero_crossings=[
                (frame.counter - first.counter) % COUNTER_MODULUS + frame.zero_crossing
                for frame in frames
                if frame.zero_crossing is not None
            ],
            after_gap=after_gap,
            can_wait=self.hello.can_wait,
        )


def _loss(lost_samples: int, at_sample: int, *, overrun: bool) -> Event:
    details = {"lost_samples": lost_samples, "at_sample": at_sample}
    if overrun:
        message = f"The board could not send {lost_samples:,} samples in time."
        return Event("overrun", message, details)
    return Event("lost_frames", f"{lost_samples:,} samples were lost on the link.", details)


def version_remedy(version: int) -> str:
    return (
        f"The board speaks protocol version {version}, and this release reads version {VERSION}. "
        "Upgrade hissgear, or flash the firmware that came with this release."
    )
