"""What student code may import. Stubs and worlds run beside it, so all that they import must be allowed too."""

import ast
import importlib.util
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from bellmark.errors import GraderError, InputError
from bellmark.modules import locate

# Known to be published packages, and no course's or student's own code, whether or not they are installed.
POPULAR_PACKAGES = frozenset("""
    IPython PIL attrs bs4 colorama cv2 cvxpy dateutil gym gymnasium jax joblib keras lightgbm matplotlib
    more_itertools mpl_toolkits mpmath networkx nltk numba numpy openpyxl pandas plotly polars pydantic pygame pylab
    pytest pytz regex requests rich scipy seaborn skimage sklearn sortedcontainers spacy statsmodels sympy tabulate
    tensorflow termcolor toolz torch torchvision tqdm transformers typing_extensions xgboost yaml
""".split())  # noqa: SIM905  # fmt: skip


def allowed_packages(packages: list[str], secrets: list[str]) -> list[str]:
    """List the import names of the assignment's packages and of all that they depend on."""
    for name in packages:
        place = locate(name)
        if not place:
            raise InputError(f"The assignment allows the package {name}, which is not installed. Give its import name.")
        secret = next((path for path in secrets if Path(path).is_relative_to(place)), None)
        if secret:
            raise InputError(
                f"The assignment lets students import {name}, which holds the secret {secret}. "
                "Allow only the module that they need, such as mycourse.worlds."
            )
    packages = [_usable(name) for name in packages]
    return list(dict.fromkeys([*packages, *_dependencies(packages)]))


def is_allowed(module: str, packages: Collection[str]) -> bool:
    """Say whether student code may import a module, given the allowed packages."""
    top = module.partition(".")[0]
    if top == "bellmark" or top in sys.stdlib_module_names:
        return True
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def require_importable(modules: Iterable[str], packages: Collection[str], plugins: Collection[str]) -> None:
    """Raise GraderError unless the modules are allowed. For a module of the `plugins`, follow its imports too."""
    pending = [(module, "its cases use") for module in sorted(modules)]
    for module, user in pending:
        if not is_allowed(module, packages):
            raise GraderError(f"{user} {module}, which must be among the assignment's `packages`")
        spec = importlib.util.find_spec(module) if module.partition(".")[0] in plugins else None
        if spec and spec.origin and spec.origin.endswith(".py"):
            found = set(imports_of(Path(spec.origin).read_bytes(), spec.parent or "")) - {name for name, _ in pending}
            pending += [(name, f"{module} imports") for name in sorted(found)]


def imports_of(
    source: str | bytes,
    package: str,
    optional: bool = False,
    is_module: Callable[[str], object] = sys.modules.__contains__,
) -> Iterator[str]:
    """Yield the modules that some code of `package` imports. Those under `if` or `try` count only with `optional`."""
    pending: list[ast.AST] = [ast.parse(source)]
    for node in pending:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            module = importlib.util.resolve_name(module, package) if package else module
            # `from package import name` may name a module, which alone is needed.
            yield from (f"{module}.{n.name}" if is_module(f"{module}.{n.name}") else module for n in node.names)
        elif optional or not isinstance(node, ast.If | ast.Try):
            pending += ast.iter_child_nodes(node)


def distribution_in(requirement: str) -> str:
    """Give the normalised name of the distribution in a requirement such as "Foo_Bar>=1"."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def _usable(name: str) -> str:
    """Give what must be allowed for `name` to work: a part such as `scipy.stats` needs its whole package."""
    package = name.partition(".")[0]
    return package if package in POPULAR_PACKAGES else name


def _dependencies(packages: list[str]) -> list[str]:
    """List the import names of all that the packages depend on. What a plugin depends on is for the staff alone."""
    import importlib.metadata as metadata

    plugins = {entry.module.partition(".")[0] for entry in metadata.entry_points(group="bellmark")}
    libraries = {name.partition(".")[0] for name in packages} - {"numpy", *plugins, *sys.stdlib_module_names}
    if not libraries:
        return []
    # The distributions that provide each import name.
    owners = {name: set(map(distribution_in, dists)) for name, dists in metadata.packages_distributions().items()}
    installed = set().union(*owners.values())
    needed = [owner for name in libraries.intersection(packages) for owner in owners.get(name, ())]
    for owner in needed:  # the list grows as requirements are found
        required = [line for line in metadata.requires(owner) or [] if "extra" not in line.partition(";")[2]]
        needed += installed.intersection(map(distribution_in, required)).difference(needed)
    names = {name for name, dists in owners.items() if dists & set(needed) and name.isidentifier()}
    return sorted(names - plugins - {"__pycache__"})
