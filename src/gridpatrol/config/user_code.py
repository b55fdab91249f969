"""Python that a user names as `package.module:factory` or `file.py:factory`."""

import ast
import importlib
import importlib.util
import inspect
import sys
import sysconfig
import traceback
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any

from gridpatrol.config.documents import Text, folder_of
from gridpatrol.config.settings import existing_file, factory_kwargs
from gridpatrol.errors import InputError, suggestion
from gridpatrol.storage.files import digest, reporting_os_errors

Methods = dict[str, tuple[str, ...]]  # what each is called with
_INSTALLED = ("site-packages", "dist-packages")
_NOT_THE_USERS = (f"{sysconfig.get_path('stdlib')}/", f"{Path(__file__).parents[1]}/")
_MODULE_PREFIX = "gridpatrol_user_"
_loaded_beside: set[str] = set()  # modules that were imported from beside a user's file


def is_factory(name: str) -> bool:
    source, _, factory = name.strip().rpartition(":")
    return bool(source) and factory.isidentifier()


def file_of(name: str) -> Path | None:
    source = name.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def package_of(name: str) -> str:
    """Name a factory's top-level package or module. It is empty for one in a file."""
    return "" if file_of(name) else name.rpartition(":")[0].partition(".")[0]


def is_library(path: str, own_packages: Container[str] = ()) -> bool:
    """Whether a file is Python's, gridpatrol's, or an installed package's but for these."""
    for folder in _INSTALLED:
        if inside := path.partition(f"/{folder}/")[2]:
            return inside.partition("/")[0].partition(".")[0] not in own_packages
    return path.startswith(_NOT_THE_USERS)


def locate_factory(name: str) -> str:
    """Give `file.py:NAME` its full path, or check that a module exists. Runs no code."""
    source, _, factory = name.strip().rpartition(":")
    if file_of(name.strip()):
        return f"{existing_file(Text(source, folder_of(name)))}:{factory}"
    package = source.partition(".")[0]
    if (
        package == "__main__"
        or not package.isidentifier()
        or importlib.util.find_spec(package) is None
    ):
        raise InputError(
            f'no module "{source}" can be imported. For a file, write FILE.py:{factory}.'
        )
    return name.strip()


def _files_along(root: Path, module: str) -> Iterator[Path]:
    """Yield the files that importing a dotted name from this folder would run."""
    for part in filter(None, module.split(".")):
        root = root / part
        yield from (p for p in (root / "__init__.py", root.with_suffix(".py")) if p.is_file())


def _imports(path: Path, root: Path) -> Iterator[Path]:
    try:
        with reporting_os_errors(path):
            tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return  # importing it says what is wrong, if anything does import it
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            start = path.parents[min(level, len(path.parents)) - 1] if level else root
            for alias in node.names:
                yield from _files_along(start, f"{module}.{alias.name}")


def import_closure(paths: list[Path], root: Path, within: Path | None = None) -> list[Path]:
    """List these files and all that they import from the folder `root`, by reading them."""
    found = list(paths)
    for path in found:
        new = (
            p for p in _imports(path, root) if p not in found and p.is_relative_to(within or root)
        )
        found += dict.fromkeys(new)
    return found


def code_files(name: str) -> list[Path]:
    """List the user's own files behind a factory, without the libraries that it uses."""
    if path := file_of(name):
        return import_closure([path], path.parent)
    module = name.rpartition(":")[0]
    spec = importlib.util.find_spec(module.partition(".")[0])
    homes = spec and [*(spec.submodule_search_locations or ()), spec.origin]
    if not homes or not homes[0]:
        return []
    home = Path(homes[0])
    within = home if home.parent.name in _INSTALLED else None
    return import_closure(list(_files_along(home.parent, module)), home.parent, within)


def _top_names(path: Path) -> set[str]:
    """Name the top-level modules that a file imports from its own folder."""
    beside = import_closure([path], path.parent)[1:]
    return {file.relative_to(path.parent).parts[0].removesuffix(".py") for file in beside}


def check_no_clash(factories: list[str]) -> None:
    """Refuse two files that each import their own module of one name."""
    paths = [path for name in factories if (path := file_of(name))]
    for first, second in combinations(paths, 2):
        if first.parent != second.parent and (both := _top_names(first) & _top_names(second)):
            raise InputError(f'{first} and {second} each have their own "{min(both)}". Rename one.')


def _import_file(path: Path) -> Any:
    files = import_closure([path], path.parent)
    name = _MODULE_PREFIX + digest([bytes(path), *files])
    if name not in sys.modules:
        # Another folder's code may have had its own helper.py, or this one an earlier one.
        tops = _top_names(path)
        stale = tops & _loaded_beside
        for loaded in [found for found in sys.modules if found.partition(".")[0] in stale]:
            del sys.modules[loaded]
        _loaded_beside.update(tops - set(sys.modules))
        sys.path.insert(0, str(path.parent))
        importlib.invalidate_caches()
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def fault_text(error: BaseException) -> str:
    """Describe an exception in a user's code in one line, with the place that raised it."""
    frames = [f for f in traceback.extract_tb(error.__traceback__)[1:] if f.filename[0] != "<"]
    frames = [f for f in frames if Path(f.filename).parent != Path(__file__).parent]
    own = [f for f in frames if not {*_INSTALLED} & set(Path(f.filename).parts[-5:])]
    where = "".join(f" ({Path(f.filename).name}:{f.lineno})" for f in own[-1:])
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}{where}"


def _signature_error(function: Any, /, *given: object, **named: object) -> str | None:
    try:
        inspect.signature(function).bind(*given, **named)
    except TypeError as error:
        return str(error)
    except ValueError:  # a compiled function need not state its signature
        pass
    return None


def import_module_of(name: str) -> Any:
    """Import the module that holds a factory."""
    source = name.rpartition(":")[0]
    try:
        return _import_file(path) if (path := file_of(name)) else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"{source}: it cannot be imported: {fault_text(error)}") from error


@contextmanager
def fresh_imports(packages: Collection[str]) -> Iterator[None]:
    """Import users' files and these packages anew inside this, and leave none of them behind.

    Libraries and compiled modules stay imported, since they cannot be imported twice.
    """
    path = list(sys.path)

    def pop_own(names: list[str]) -> dict[str, Any]:
        files = {
            name: str(getattr(sys.modules[name], "__dict__", {}).get("__file__")) for name in names
        }
        own = (n for n, f in files.items() if f.endswith(".py") and not is_library(f, packages))
        return {name: sys.modules.pop(name) for name in own}

    tops = {*packages, *_loaded_beside}
    hidden = pop_own(
        [n for n in sys.modules if n.startswith(_MODULE_PREFIX) or n.partition(".")[0] in tops]
    )
    before = set(sys.modules)
    try:
        yield
    finally:
        pop_own([name for name in sys.modules if name not in before])
        sys.modules.update(hidden)
        sys.path[:] = path


def _find_factory(name: str, arguments: dict[str, Any], arguments_key: str) -> Any:
    """Import a factory, and check that it takes these arguments."""
    (source, _, attribute), module = name.rpartition(":"), import_module_of(name)
    factory = getattr(module, attribute, None)
    if not callable(factory):
        known = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        hint = suggestion(attribute, known) if known else ""
        raise InputError(f'{source}: it has no class or function "{attribute}". {hint}'.strip())
    if mismatch := _signature_error(factory, **arguments):
        raise InputError(f'"{arguments_key}" does not fit {name}: {mismatch}.')
    return factory


def make(name: str, arguments: dict[str, Any], arguments_key: str, methods: Methods) -> Any:
    made = _find_factory(name, arguments, arguments_key)(**factory_kwargs(arguments))
    for method, parameters in methods.items():
        if not callable(found := getattr(made, method, None)):
            raise InputError(f'{name}: it gives a {type(made).__name__}, which has no "{method}".')
        if parameters and _signature_error(found, *parameters):
            raise InputError(f'{name}: its "{method}" must take ({", ".join(parameters)}).')
    return made
