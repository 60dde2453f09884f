"""A policy's settings. `--set KEY=VALUE` changes any field, and `pyagent settings` lists them."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pyagent.errors import InputError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def changed(self, settings: Mapping[str, Any]) -> Self:
        fields = type(self).model_fields
        for key in settings.keys() - fields.keys():
            raise InputError(unknown("setting", key, fields))
        try:
            return self.model_validate(self.model_dump() | dict(settings))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f"setting {fault['loc'][0]}={fault['input']}: {fault['msg']}"
            ) from None
