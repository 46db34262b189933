"""The self-organising map: each neuron's label, and the neurons that a sound fell on."""

import math
from functools import lru_cache

from hissgear.survey.cards import ModelCard
from hissgear.survey.chart import HEIGHT, box, path, svg, text
from hissgear.survey.pattern import Cells

MARGIN = 8
SIDE = HEIGHT - 2 * MARGIN
TINTS = 8
MIN_LETTERED_CELL = 13
MAX_KEY_ENTRIES = 13
MAX_KEY_LETTERS = 14


def map_svg(card: ModelCard, neuron_cells: Cells) -> str:
    cell = SIDE / max(card.map_shape)
    most_column, most_row, most = max(neuron_cells, key=lambda hit: hit[2])
    rings = [
        f'<circle class="hit" cx="{MARGIN + (column + 0.5) * cell:.1f}"'
        f' cy="{MARGIN + (row + 0.5) * cell:.1f}" r="{max(0.5 * cell, 5):.1f}"'
        f' stroke-width="{1 + 3.5 * math.sqrt(count / most):.1f}"/>'
        for column, row, count in neuron_cells
    ]
    label = card.map_labels[most_row * card.map_shape[1] + most_column]
    description = f"The model's map. The sound falls mostly among {label}"
    return svg([_regions(card), *rings], description=description)


@lru_cache(maxsize=4)
def _regions(card: ModelCard) -> str:
    rows, columns = card.map_shape
    cell = SIDE / max(rows, columns)
    marks = _marks([label for label in card.labels if label in card.map_labels])
    key_step = 24 if 24 * len(marks) < SIDE else SIDE / MAX_KEY_ENTRIES
    parts = []
    for index, (label, mark) in enumerate(marks.items()):
        places = [divmod(at, columns) for at, own in enumerate(card.map_labels) if own == label]
        boxes = [box(MARGIN + c * cell, MARGIN + r * cell, cell, cell) for r, c in places]
        names = []
        if index < MAX_KEY_ENTRIES:
            x, y = SIDE + 2 * MARGIN, MARGIN + index * key_step
            boxes.append(box(x, y, 17, 17))
            short = label if len(label) <= MAX_KEY_LETTERS else f"{label[: MAX_KEY_LETTERS - 1]}…"
            names = [text(x + 8.5, y + 13, mark, "middle mark"), text(x + 22, y + 13, short)]
        parts += [path("".join(boxes), f"region tint{index % TINTS}"), *names]
        if cell >= MIN_LETTERED_CELL:
            parts += [
                text(MARGIN + (c + 0.5) * cell, MARGIN + (r + 0.5) * cell + 4, mark, "middle mark")
                for r, c in places
            ]
    return "".join(parts)


def _marks(labels: list[str]) -> dict[str, str]:
    """Two letters for each label, or numbers where those would not tell them apart."""
    letters = [label[:2].capitalize() for label in labels]
    numbers = [str(index + 1) for index in range(len(labels))]
    return dict(zip(labels, letters if len(set(letters)) == len(labels) else numbers, strict=True))
