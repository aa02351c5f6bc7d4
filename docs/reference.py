"""The public API: what its pages show, and what the test of the docstrings checks."""

import inspect
from importlib import import_module
from pathlib import Path

MODULES = {
    "pointproc": "The framework",
    "pointproc.copulas": "Copulas",
    "pointproc.diagnostics": "Diagnostics",
    "pointproc.inference": "Inference",
    "pointproc.extremes": "Joint extremes",
    "pointproc.neighbours": "Nearest neighbours",
    "pointproc.frontier": "Frontiers",
    "pointproc.testing": "Checks and strategies",
    "pointproc.measures": "Measures",
    "pointproc.processes": "For new kinds of process",
    "pointproc.intervals": "Intervals",
}

# What a subclass may define. A hook is shown on the pages of the bases that it is listed for.
HOOKS = {
    "Law Measure": "log_density log_box draw knots draw_anywhere derive_rate",
    "Copula": "formula",
    "SetIndexedProcess": "requests path_of mean_of defined_on stated_in",
    "PointProcess": "draw compensator_under independent_draws point_source",
    "Filtration": "exits log_risk check domain reads hazard",
    "Path": "on_sets on_boxes",
}

# What only the layers above call, by the class that it is inherited from.
MACHINERY = {
    "Measure": """at_shares backend bare bounds breaks centre clipped coordinates draw_in enters
        extent factors has_curved_seams has_mass_at_infinity image integrand log_box_to log_corner
        log_density_anywhere log_integrals log_masses log_parts orthants_at probed_values
        rate_of_image resolution require_density require_non_negative seen_from symbolic""",
    "LinearImage": "back forth original preimages source",
    "Region": "covers holds reach rectangles",
    "SetIndexedProcess": """inner offsets_of patches_for points_of require_density_on
        signs_of_points""",
    "Filtration": "population quadrature swept",
    "Hazard": "separable",
    "Path": "by_replication of pairs_within",
    "Rate": "log_W log_asymptote log_constant_at",
    "TailCoefficients": "of",
    "Centre": "offset_from subs finite tails",
    "Rectangles": "clip concatenate minus on_axes whole reach",
    "Realisations": "local located_rows merge offsets replications",
    "Normalisation": """domain from_original has_scale of scale_in scales_of to_local to_offsets
        to_original""",
    "Weight": "after formulas functions in_logs of_offsets vanishes_far_out",
}


def public_objects():
    """Yield the module, name and object of each public class and function, once."""
    seen = []
    for module in MODULES:
        for name in import_module(module).__all__:
            found = getattr(import_module(module), name)
            if (inspect.isclass(found) or inspect.isfunction(found)) and found not in seen:
                seen.append(found)
                yield module, name, found


def members(cls):
    """Return the names of the methods and properties that a class's page shows."""
    bases = {base.__name__: base for base in cls.__mro__}
    hidden = {x for base, names in MACHINERY.items() if base in bases for x in names.split()}
    shown_hooks = set()
    for owners, names in HOOKS.items():
        if cls.__name__ in owners.split():
            shown_hooks.update(names.split())
        elif bases.keys() & owners.split():
            hidden.update(names.split())
    own = (
        name
        for base in bases.values()
        if base.__module__.startswith("pointproc")
        for name, value in vars(base).items()
        if (name == "__call__" or not name.startswith("_"))
        and (inspect.isroutine(value) or isinstance(value, property))
        and not name.startswith("set_")  # scikit-learn's requests for metadata
    )
    return sorted(set(own) - (hidden - shown_hooks))


def write_pages(folder: Path):
    """Write a page for each module, which lists a page for each of its objects."""
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.rst"):
        old.unlink()
    names = {module: [] for module in MODULES}
    for module, name, found in public_objects():
        names[module].append(name)
        if inspect.isclass(found):
            shown = ", ".join(members(found))
            body = f".. autoclass:: {module}.{name}\n   :show-inheritance:\n"
            body += f"   :inherited-members:\n   :members: {shown}\n" if shown else ""
        else:
            body = f".. autofunction:: {module}.{name}\n"
        kind = "class" if inspect.isclass(found) else "function"  # file names may ignore case
        (folder / f"{module}.{name}.{kind}.rst").write_text(_title(name) + body, "utf-8")
    for module, title in MODULES.items():
        rows = "".join(f"   {name}\n" for name in names[module])
        pages = "".join(f"   {module}.{name}.*\n" for name in names[module])
        (folder / f"{module}.rst").write_text(
            f"{_title(title)}.. module:: {module}\n\n"
            f".. autosummary::\n   :nosignatures:\n\n{rows}\n"
            f".. toctree::\n   :hidden:\n   :glob:\n\n{pages}",
            "utf-8",
        )


def _title(text):
    return f"{text}\n{'=' * len(text)}\n\n"
