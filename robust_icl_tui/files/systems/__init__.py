"""What the exports of particular systems mean, beyond their rows and columns."""

from robust_icl_tui.files.systems import argilla, doccano, fhir, label_studio, prodigy, warehouses
from robust_icl_tui.files.table import Table


def interpret(table: Table) -> Table:
    """The table in plain columns, if it is such an export, and otherwise as it is."""
    for system in (fhir, label_studio, argilla, prodigy, doccano, warehouses):
        if system.is_export(table):
            plain: Table = system.interpret(table)
            return plain.remarking(*table.remarks)
    return table
