"""A base for models that are values: immutable, hashable, and equal when built alike."""

import functools
from collections.abc import Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Frozen:
    """Attributes are set once, by ``__init__``, and the public ones identify the object."""

    _fields: dict[str, Any]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise AttributeError(f"{type(self).__name__} is immutable; build a new one instead")
        self.__dict__[name] = value
        if not name.startswith("_"):
            self.__dict__.setdefault("_fields", {})[name] = value

    def _key(self) -> Hashable:
        return tuple(self.__dict__.get("_fields", {}).values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frozen) and (
            self is other or (type(self) is type(other) and self._key() == other._key())
        )

    def __hash__(self) -> int:
        return hash((type(self), self._key()))

    def __repr__(self) -> str:
        fields = self.__dict__.get("_fields", {}).items()
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in fields)})"


class cached_property(functools.cached_property[T]):  # noqa: TID251
    """The standard one without its lock, which Python 3.11 shares among all instances.

    A thread that holds it while waiting for its turn at SymPy would block the thread whose turn
    it is.
    """

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))
