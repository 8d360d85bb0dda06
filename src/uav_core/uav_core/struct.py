"""State as plain data with named, typed fields, which Python and compiled code both read and write in place."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from uav_core.kernel import Array

Self = TypeVar("Self", bound="Struct")

if TYPE_CHECKING:  # NumPy's stubs forbid subclasses, which NumPy itself allows

    class _Element:
        def __getitem__(self, name: str) -> Any: ...
        def item(self) -> tuple[Any, ...]: ...

else:
    _Element = np.void


class Struct(_Element):
    """One element of a NumPy structured array, whose fields are the annotations of a subclass.

    A field is a NumPy or Python scalar, another Struct, a named tuple of floats (written with `kernel.store`), or
    `Annotated[Array, element type, shape]`. All zeros is the state in which it starts.
    """

    DTYPE: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        formats = {name: np.dtype(_format(hint)) for name, hint in hints.items() if name != "DTYPE"}
        # NumPy forgets the alignment of a dtype that has a class of its own, so such fields are laid out as words.
        words = [(name, ("u8", kind.itemsize // 8) if kind.base.fields else kind) for name, kind in formats.items()]
        layout: Any = np.dtype(words, align=True)
        fields: Any = {"names": list(formats), "formats": list(formats.values()), "itemsize": layout.itemsize}
        fields["offsets"] = [layout.fields[name][1] for name in formats]
        cls.DTYPE = np.dtype(cast(Any, (cls, np.dtype(fields, align=True))))
        for name in formats:
            setattr(cls, name, _accessor(name))

    @classmethod
    def new(cls: type[Self]) -> Self:
        return np.zeros(1, cls.DTYPE)[0]

    @classmethod
    def zeros(cls, *shape: int) -> Array:
        return np.zeros(shape, cls.DTYPE)


def tuple_dtype(kind: Any) -> np.dtype[Any]:
    """How a named tuple of floats is stored."""
    return np.dtype((np.record, np.dtype([(name, "f8") for name in kind._fields], align=True)))


def _format(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        return get_args(hint)[1:]
    if issubclass(hint, tuple):
        return tuple_dtype(hint)
    return hint.DTYPE if issubclass(hint, Struct) else hint


def _accessor(name: str) -> property:
    return property(lambda self: self[name], lambda self, value: self.__setitem__(name, value))
