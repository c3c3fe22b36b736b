"""What `yt.load` makes of a snapshot. yt finds this module by the package's entry point."""

from pathlib import Path
from typing import Any

from yt.frontends.gdf.api import GDFDataset

from .errors import Error
from .files import open_snapshot
from .snapshot import Snapshot
from .yt_fields import add_gas_fields


class StarsiltDataset(GDFDataset):  # type: ignore[misc]
    """yt's Grid Data Format, with the derived fields of the gas."""

    def create_field_info(self) -> None:
        indexed = self._instantiated_index is not None
        super().create_field_info()  # without an index it makes one, which calls this again
        if indexed:
            add_gas_fields(self, Snapshot(self.parameter_filename), "gdf")

    def _parse_parameter_file(self) -> None:
        super()._parse_parameter_file()
        self.gamma = Snapshot(self.parameter_filename).gamma or 5 / 3

    @classmethod
    def _is_valid(cls, filename: str, *args: Any, **kwargs: Any) -> bool:
        try:
            with open_snapshot(Path(filename)) as file:
                return "gridded_data_format" in file and "input" in file
        except (Error, ValueError):  # another code's file may have any attributes
            return False
