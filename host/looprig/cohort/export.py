"""Exports a cohort: its sessions, and the two tables that account for them."""

from pathlib import Path
from typing import Literal

from looprig.cohort.accounts.account import Account
from looprig.cohort.choices import Choices
from looprig.cohort.gather import gather_exports
from looprig.cohort.selection import Selection
from looprig.errors import needing_extra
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
    format: Literal["csv", "bids", "nwb"],
    stacks: bool,
    is_shared: bool,
) -> None:
    """BIDS and NWB are always shared. Without `stacks`, the CSV files are of a single session."""
    is_shared = is_shared or format != "csv"
    with filling(folder) as draft:
        target: Target
        match format:
            case "csv":
                target = CsvFiles(draft, stacks, is_shared)
            case "bids":
                target = BidsFiles(draft)
            case "nwb":
                target = _nwb_files(draft, account)
        for exported in gather_exports(selection, choices, is_shared, account):
            target.add(exported)
        about = account.declarations(), account.tables()
        target.finish(*(without_private(*about) if is_shared else about))


def _nwb_files(folder: Path, account: Account) -> Target:
    with needing_extra("nwb", "--format nwb"):
        from looprig.record.export.nwb import NwbFiles

    return NwbFiles(folder, account.warnings)
