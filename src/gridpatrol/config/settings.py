"""The base of every group of settings that a user can write in a file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    PrivateAttr,
    Tag,
    ValidationInfo,
    field_validator,
)

from gridpatrol.config.descriptions import describe_fields
from gridpatrol.config.documents import resolve_path
from gridpatrol.errors import InputError
from gridpatrol.storage.files import reporting_os_errors


def union_members(annotation: Any) -> list[Any]:
    """List the types that a setting may have, without their unions and annotations."""
    if get_origin(annotation) is Annotated:
        return union_members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [member for part in get_args(annotation) for member in union_members(part)]
    return [annotation]


def existing_path(value: object, kind: Literal["file", "folder"]) -> Path:
    """Resolve a setting's path. A file will also do where a folder is asked for."""
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError(f"it should be a {kind}'s path")
    with reporting_os_errors(path := resolve_path(value)):
        if not (path.is_file() if kind == "file" else path.exists()):
            raise InputError(f"{path}: there is no such {kind}.")
    return path


def existing_file(value: object) -> Path:
    return existing_path(value, "file")


def _map_files(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [_map_files(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    if set(value) == {"file"}:
        return change(value["file"])
    return {key: _map_files(item, change) for key, item in value.items()}


def _resolve_files(arguments: dict[str, Any]) -> dict[str, Any]:
    return {k: _map_files(v, lambda f: {"file": existing_file(f)}) for k, v in arguments.items()}


def factory_kwargs(arguments: dict[str, Any]) -> dict[str, Any]:
    """Give arguments as a factory gets them: each `{file: NAME}` becomes its full path."""
    return {name: _map_files(value, str) for name, value in arguments.items()}


File = Annotated[Path, BeforeValidator(existing_file)]
Arguments = Annotated[dict[str, Any], AfterValidator(_resolve_files)]
# For a setting that is a name or else a group of keys, so that only one of the two complains.
NAME, GROUP = Tag("<name>"), Tag("<group>")
NAME_OR_GROUP = Discriminator(
    lambda value: GROUP.tag if isinstance(value, dict | BaseModel) else NAME.tag
)


def refuse_bare_file(value: object, suffixes: tuple[str, ...], advice: str) -> object:
    """Refuse a file's name where a built-in name or a group of keys belongs."""
    if isinstance(value, str) and value.lower().endswith(suffixes):
        raise InputError(advice)
    return value


def _files_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Settings):
        yield from value.files()
    elif isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        yield from (path for item in items for path in _files_in(item))


class Settings(BaseModel):
    """A group of settings: frozen, strict about keys, and blind to a built-in name's case.

    The string that follows a field describes it in the schemas and in docs/settings.md.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        json_schema_extra=describe_fields,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _normalise(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if value is None and (is_section(annotation) or get_origin(annotation) is dict):
            return {}  # a section whose keys are all commented out
        if isinstance(value, bool) and annotation is not bool:
            if all(is_section(m) or m is NoneType for m in union_members(annotation)):
                raise ValueError('it should hold "key: value" pairs, or be {} for the defaults')
            raise ValueError("expected a number or a name, not true or false")
        if isinstance(value, str) and any(
            get_origin(m) is Literal for m in union_members(annotation)
        ):
            return value.strip().lower()
        return value

    def files(self) -> list[Path]:
        """List the user's files that these settings read."""
        return list(_files_in(dict(self)))

    def files_by_key(self, prefix: str = "") -> Iterator[tuple[str, list[Path]]]:
        """Yield the dotted key of each setting that reads files, with those files."""
        for name, value in self:
            annotation = type(self).model_fields[name].annotation
            if annotation is type(value) and isinstance(value, Settings) and is_section(annotation):
                yield from value.files_by_key(f"{prefix}{name}.")
            elif found := list(_files_in(value)):
                yield prefix + name, found


class Card(Settings):
    """Settings in a file of their own. To a scenario they are one value: a name or a path."""

    _source: str | Path = PrivateAttr("")

    def read_from(self, source: str | Path) -> Self:
        """Note the built-in's name, or the path of the user's file."""
        self._source = source
        return self

    @property
    def source(self) -> str:
        return str(self._source)

    def files(self) -> list[Path]:
        return list(_files_in([self._source, dict(self)]))


def is_section(kind: Any) -> bool:
    """Whether a type is a group of keys that are written in place."""
    return isinstance(kind, type) and issubclass(kind, BaseModel) and not issubclass(kind, Card)
