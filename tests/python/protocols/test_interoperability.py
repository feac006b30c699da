"""Every producer against every consumer. `--update-docs` writes the outcomes to the docs' table."""

import itertools
import runpy
import zlib

import jax
import numpy as np
import pytest

import viewbridge as vb
from libraries import CONSUMERS, PRODUCERS, address_of
from project import ROOT, needs_cuda, needs_sycl

PAGE = ROOT / "docs" / "reference" / "interoperability.md"
WORDS = {
    "d": "some dtypes",
    "b": "bfloat16",
    "t": "transposed",
    "o": "offset",
    "s": "strided",
    "n": "reversed",
    "r": "read-only",
    "e": "empty",
    "z": "rank 0",
}
checksum = runpy.run_path(ROOT / "examples" / "checksum" / "checksum.py")["checksum"]


@pytest.fixture(autouse=True)
def _with_jax_in_64_bits():
    with jax.enable_x64(True):
        yield


def cells():
    for (made_by, producer), (read_by, consumer) in itertools.product(
        PRODUCERS.items(), CONSUMERS.items()
    ):
        marks = [*producer.marks, *consumer.marks]
        # These would be skipped wherever the tests run.
        if needs_cuda not in marks or needs_sycl not in marks:
            yield pytest.param(made_by, read_by, marks=marks)


def outcome_of(producer, consumer):
    tried, refused = {}, {}
    for kind, array in producer.arrays():
        expected = kind.part_of(kind.whole())
        tried[kind.letter] = True
        try:
            address, values = consumer.read(vb.asview(array))
        except consumer.refusals as refusal:
            refused[kind.letter] = str(refusal)
            continue
        np.testing.assert_array_equal(values, expected, strict=True, err_msg=str(kind))
        assert expected.size == 0 or address == address_of(array), kind
    assert all(refused.values()), "a refusal must give its reason"
    if "d" in refused and refused.keys() >= tried.keys() - {"e"}:
        return "no"
    return "except " + ", ".join(map(WORDS.get, refused)) if refused else "yes"


@pytest.mark.parametrize(("made_by", "read_by"), list(cells()))
def test_each_cell_shares_or_refuses_as_the_docs_say(made_by, read_by, request):
    outcome = outcome_of(PRODUCERS[made_by], CONSUMERS[read_by])
    page = PAGE.read_text()
    row = next(line for line in page.splitlines() if line.startswith(f"| {made_by} |"))
    entries, column = row[2:-2].split(" | "), 1 + list(CONSUMERS).index(read_by)
    assert f"| Producer | {' | '.join(CONSUMERS)} |" in page
    if request.config.getoption("--update-docs"):
        entries[column] = outcome
        PAGE.write_text(page.replace(row, f"| {' | '.join(entries)} |"))
    assert outcome == entries[column]


@pytest.mark.parametrize("name", [pytest.param(n, marks=p.marks) for n, p in PRODUCERS.items()])
def test_asview_describes_every_array_and_a_pointer_library_reads_it(name):
    for kind, array in PRODUCERS[name].arrays():
        view, expected = vb.asview(array), kind.part_of(kind.whole())
        assert (view.shape, view.dtype) == (expected.shape, expected.dtype), kind
        assert view.readonly == (kind.readonly or name.startswith("JAX")), kind
        if expected.size != 0:
            assert (view.space, view.data.ptr) == (PRODUCERS[name].space, address_of(array)), kind
        assert checksum(array) == zlib.crc32(expected.tobytes()), kind
