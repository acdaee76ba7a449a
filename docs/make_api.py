"""Write api.md from the docstrings: `make docs`."""

import functools
import inspect
import pkgutil
import re
import textwrap
from pathlib import Path

import hwanneal as hw

PAGE = Path(__file__).with_name("api.md")
HEAD = """# API reference

`make docs` writes this page from the docstrings. `help()` shows them with their examples and types.
"""
# Classes that users get back, or inherit from, without naming them.
UNNAMED = {
    hw: ["optimize.problems:BinaryProblem", "optimize.solution:Plan", "optimize.solution:Progress"],
    hw.cellular: ["cellular.learning:Learned", "cellular.tolerance:Robustness"],
    hw.mlse: ["mlse.curves:Curves", "mlse.curves:Point", "mlse.estimation:Estimate"],
    hw.chip: [
        "chip.benches:Reading",
        "chip.fitting:Fit",
        "chip.studies:Row",
        "chip.studies:Study",
        "chip.verification:Verification",
    ],
}
NEVER_CALLED = (hw.Problem, hw.Run, hw.Solution, hw.cellular.Result)
# Methods that the layers call on one another.
INTERNAL = {"as_levels", "axes", "card", "check_values", "evaluate", "for_cells", "per_cell", "rows", "shortfalls"}


def prose(documented):
    """A docstring as Markdown, without its examples."""
    text = inspect.cleandoc(documented.__doc__ or "").partition(">>>")[0].strip()
    text = re.sub(r"(?m)^(Args|Attributes|Raises|Returns):$", r"\1:\n", text)
    return re.sub(r"(?m)^    (\*{0,2}\w+):", r"- `\1`:", text).replace("\n        ", "\n  ")


def call(name, function):
    """Without types, whose spelling changes with Python's version."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return name + str(inspect.Signature(bare))


def members(kind):
    """Those with a docstring of their own, less the hooks through which the solver runs a problem."""
    inherited = {name for base in kind.__mro__[1:] for name in vars(base)} if issubclass(kind, hw.Problem) else set()
    for name, member in vars(kind).items():
        is_property = isinstance(member, property | functools.cached_property)
        is_public = name[0] != "_" and name not in inherited | INTERNAL
        if is_public and (is_property or inspect.isfunction(member)) and member.__doc__:
            yield f"**`.{name if is_property else call(name, member)}`**: {prose(member)}"


def entry(name, thing, is_called=True):
    has_call = is_called and thing not in NEVER_CALLED and not (inspect.isclass(thing) and issubclass(thing, Exception))
    parts = [f"### `{name}`"]
    if has_call:
        parts.append("```python\n" + textwrap.fill(call(name, thing), 110, subsequent_indent="    ") + "\n```")
    elif not is_called and (fields := getattr(thing, "__match_args__", ())):
        parts.append(textwrap.fill("Holds " + ", ".join(f"`{field}`" for field in fields) + ".", 120))
    return "\n\n".join([*parts, prose(thing), *(members(thing) if inspect.isclass(thing) else ())])


def page():
    parts = [HEAD.strip()]
    for module, unnamed in UNNAMED.items():
        prefix = module.__name__.replace("hwanneal", "hw")
        parts += [f"## `{prefix}`", prose(module)]
        public = {name: getattr(module, name) for name in module.__all__}
        parts += [entry(f"{prefix}.{name}", thing) for name, thing in public.items() if callable(thing)]
        parts += [entry(path.partition(":")[2], pkgutil.resolve_name(f"hwanneal.{path}"), False) for path in unnamed]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
