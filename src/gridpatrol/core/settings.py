"""The base of every group of settings that a user can write in a file."""

from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class Settings(BaseModel):
    """Frozen and strict about keys; built-in names ignore letter case."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_type_it(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if value is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return {}  # a section whose keys are all commented out
        if isinstance(value, bool) and annotation is not bool:
            raise ValueError("expected a number or a name, not true or false")
        if isinstance(value, str) and Literal in map(
            get_origin, (annotation, *get_args(annotation))
        ):
            return value.strip().lower()
        return value
