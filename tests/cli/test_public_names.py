"""Holds wgk to tests/compatibility/names.txt, from which nothing may ever be taken."""

from itertools import chain

import public_names as names

PINNED = names.ROOT / "tests/compatibility/names.txt"
PROPOSED = names.ROOT / "build/names.txt"


def gather(subjects):
    gathered = {}
    for subject, items in subjects:
        gathered.setdefault(subject, {}).update(dict.fromkeys(items))
    return gathered


def lacking(wanted, found):
    return [
        f"{subject} | {item}"
        for subject, items in wanted.items()
        for item in items
        if item not in found.get(subject, ())
    ]


def test_every_public_name_stays_and_each_new_one_is_deliberate(wgk):
    lines = [line.partition(" | ") for line in PINNED.read_text("utf-8").splitlines()]
    pinned = gather((subject, items.split()) for subject, _, items in lines)
    sources = [names.python_names(), names.c_names(), names.flag_names(wgk), names.json_names(wgk)]
    current = gather(chain(*sources, names.operator_names(wgk), names.schema_names()))

    assert lacking(pinned, current) == [], "these were released, and must stay"
    if added := lacking(current, pinned):
        rows = [f"{subject} | {' '.join(items)}\n" for subject, items in current.items() if items]
        PROPOSED.write_text("".join(rows), "utf-8")
    assert added == [], f"if these are to be kept for ever, copy {PROPOSED} to {PINNED}"
