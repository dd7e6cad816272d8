"""This process's part in a parallel search, by keras-tuner's environment variables."""

import os
from dataclasses import dataclass

from preprocessing.errors import UserError

_HOST, _PORT, _NAME = "KERASTUNER_ORACLE_IP", "KERASTUNER_ORACLE_PORT", "KERASTUNER_TUNER_ID"


@dataclass(frozen=True)
class SearchRole:
    """A chief hands out trials at `address`, and workers run them. A process that is neither does both."""

    address: str | None = None
    is_chief: bool = False

    @property
    def is_worker(self) -> bool:
        return self.address is not None and not self.is_chief

    @classmethod
    def from_environment(cls) -> "SearchRole":
        if _HOST not in os.environ and _PORT not in os.environ:
            return cls()
        if missing := [name for name in (_HOST, _PORT, _NAME) if not os.environ.get(name)]:
            raise UserError(f"A parallel search also needs {' and '.join(missing)} in the environment.")
        port = os.environ[_PORT]
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise UserError(f"{_PORT} must be a number from 1 to 65535, but it is {port!r}.")
        return cls(f"{os.environ[_HOST]}:{port}", is_chief="chief" in os.environ[_NAME])
