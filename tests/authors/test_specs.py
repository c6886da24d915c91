from typing import Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palace_core import PalaceError
from palace_core.catalog import Catalog, Entry, installed
from palace_core.contracts import Kernel, Selector
from palace_core.plugin import spelled
from palace_core.specs import instantiate


class Dials(Kernel):
    name = "dials"

    width: float = 1.0
    max_steps: int | None = 3
    shape: Literal["round", "flat"] = "round"
    scale: float | Literal["auto"] = "auto"
    exact: bool = False
    column: str = ""
    sizes: tuple[int, ...] = ()
    helper: Any = None

    def __post_init__(self):
        self.require("width", self.width > 0, "positive")


CATALOG = Catalog([])
CATALOG.add(Entry(Dials, "palace-dials", "1"))


@pytest.mark.parametrize(
    ("spec", "changes"),
    [
        ("dials", {}),
        ("Dials:", {}),
        ("dials:2", {"width": 2.0}),
        ("dials: width = 1e-3 , max-steps = none ", {"width": 0.001, "max_steps": None}),
        ("dials:shape=flat,scale=2,exact=True", {"shape": "flat", "scale": 2.0, "exact": True}),
        ("dials:column=12", {"column": "12"}),
        ("dials:column=none", {"column": "none"}),
    ],
)
def test_values_take_their_options_types(spec, changes):
    assert repr(CATALOG.build("kernel", spec).options()) == repr(Dials.defaults() | changes)


def test_listed_values_give_every_combination():
    variants = CATALOG.variants("kernel", "dials:width=1/10,max_steps=2/none")
    assert [(one.width, one.max_steps) for one in variants] == [(1, 2), (1, None), (10, 2), (10, None)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("wdth=2", "no option 'wdth'; its options are width, max_steps, shape"),
        ("width=wide", "width must be a number, not 'wide'"),
        ("width=", "width must be a number, not ''"),
        ("width=-1", "width must be positive, not -1.0"),
        ("max_steps=2.5", "must be a whole number or none"),
        ("shape=square", "must be round or flat, not 'square'"),
        ("exact=1", "must be true or false"),
        ("width=1,width=2", "given twice"),
        ("width=1/2", "one value for each option"),
        ("sizes=3", "only in Python"),
        ("helper=3", "only in Python"),
        (f"width={'1/' * 40}1,scale={'1/' * 40}1", "1681 combinations; the limit is 1000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_spec_names_the_plugin_and_the_cause(settings, message):
    with pytest.raises(PalaceError, match=message) as raised:
        CATALOG.build("kernel", f"dials:{settings}")
    assert "dials" in str(raised.value)


@given(
    st.builds(
        Dials,
        width=st.floats(min_value=0, exclude_min=True),
        max_steps=st.none() | st.integers(),
        shape=st.sampled_from(["round", "flat"]),
        scale=st.just("auto") | st.floats(allow_nan=False),
        exact=st.booleans(),
    )
)
def test_a_plugins_spec_builds_it_again(plugin):
    assert CATALOG.build("kernel", plugin.spec()).options() == plugin.options()


def test_every_built_in_default_can_be_written_in_a_spec():
    for entry in installed().entries:
        cls = entry.plugin
        if entry.provider == "palace-tda" and not cls.unavailable():
            settings = ",".join(f"{key}={spelled(value)}" for key, value in cls.defaults().items())
            assert [one.options() for one in instantiate(cls, settings)] == [cls.defaults()]


def test_an_object_is_copied_without_what_it_learnt():
    fitted = Dials(width=2)
    fitted.learnt_ = 5
    copy = CATALOG.build("kernel", fitted)
    assert (copy.width, copy.state(), fitted.state()) == (2, {}, {"learnt_": 5})
    assert CATALOG.build("kernel", Dials).width == 1


def test_an_object_of_another_role_is_refused():
    with pytest.raises(PalaceError, match="a kernel is a spec or a Kernel object"):
        CATALOG.build("kernel", Selector())


def test_a_subclass_does_not_pass_for_its_parent():
    class Wider(Dials):
        pass

    assert (Wider.name, Wider.summary(), CATALOG.entry_of(Wider)) == ("Wider", "", None)
