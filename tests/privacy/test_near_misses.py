"""Erasure names the ids that are spelled almost like the one that it was given."""

import pytest

from robust_icl_tui.errors import InputError


@pytest.fixture(params=[None, "a secret"], ids=["plain", "encrypted"])
def passphrase(request):
    return request.param


def test_erasure_names_ids_that_differ_in_case_spacing_or_padding(empty, tmp_path):
    ids = ["P1", "p1", "P 1", "P-001", "P10"]
    table = tmp_path / "ward.csv"
    table.write_text(
        "id,text,label,patient\n"
        + "".join(f"{id},text number {n},Heart,{id}\n" for n, id in enumerate(ids))
    )
    empty.add_notes(table, group_column="patient", exact_patients=True)
    empty.add_examples(table, group_column="patient", exact_patients=True)

    with pytest.raises(InputError, match=r"Did you mean group 'P10'\?"):
        empty.erase(group="p10")
    erased = empty.erase(group="P1")
    assert (erased.notes, erased.examples) == (1, 1) and erased.near_misses in erased.warnings
    assert "group 'P 1', group 'P-001', group 'p1'." in erased.near_misses
    assert "note 'P 1', note 'P-001'." in empty.erase(note="p1").near_misses
    assert "example 'P 1' of ward" in empty.erase(example="p1").near_misses
    assert empty.erase(group="P10").near_misses == ""
    assert empty.status()["notes"] == 2
