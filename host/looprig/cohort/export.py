"""Exports a cohort: its sessions, and the two tables that account for them."""

from pathlib import Path

from looprig.cohort.account import Account
from looprig.cohort.choices import Choices
from looprig.cohort.gather import gather_exports
from looprig.cohort.selection import Selection
from looprig.files import filling
from looprig.record.export.bids import BidsFiles
from looprig.record.export.csv_files import CsvFiles
from looprig.record.export.sharing import without_private
from looprig.record.export.target import Target


def export(
    selection: Selection,
    choices: Choices,
    folder: Path,
    account: Account,
    *,
    as_bids: bool,
    stacks: bool,
    is_shared: bool,
) -> None:
    """BIDS is always shared. Without `stacks`, the CSV files are those of a single session."""
    is_shared = is_shared or as_bids
    with filling(folder) as draft:
        target: Target = BidsFiles(draft) if as_bids else CsvFiles(draft, stacks, is_shared)
        for exported in gather_exports(selection, choices, is_shared, account):
            target.add(exported)
        about = account.declarations(), account.tables()
        target.finish(*(without_private(*about) if is_shared else about))
