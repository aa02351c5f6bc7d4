"""Every public call says what it takes and gives, by numpydoc's validation."""

import inspect

import pytest
from numpydoc import validate
from numpydoc.docscrape import get_doc_object

from docs.reference import members, public_objects

# A summary; known sections in order; every parameter, described; and what is returned.
CHECKS = {"GL06", "GL07", "GL08", "SS01", "PR01", "PR02", "PR03", "PR07", "RT01", "RT03"}


def documented():
    """Yield each public call, as the base that wrote its docstring has it."""
    for _, _, found in public_objects():
        yield found
        for name in members(found) if inspect.isclass(found) else []:
            methods = (getattr(base, name) for base in found.__mro__ if name in vars(base))
            method = next((x for x in methods if x.__doc__), getattr(found, name))
            if inspect.isfunction(method) or inspect.ismethod(method):
                yield getattr(method, "__func__", method)


def errors_of(call):
    found = validate.validate(get_doc_object(call))["errors"]
    checks = set(CHECKS)
    if inspect.isclass(call) and "Parameters\n" not in call.__doc__:
        # A result's fields are its Attributes, and users do not build it.
        builds_itself = "__init__" in vars(call) and "Attributes\n" not in call.__doc__
        checks -= set() if builds_itself else {"PR01"}
    return [message for code, message in found if code in checks]


@pytest.mark.parametrize("call", dict.fromkeys(documented()), ids=lambda call: call.__qualname__)
def test_the_docstring_is_whole(call):
    assert errors_of(call) == []


def test_a_missing_section_is_caught():
    def call(x):
        """Return something."""
        return x

    assert len(errors_of(call)) == 2
