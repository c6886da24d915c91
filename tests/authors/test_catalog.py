"""Discovery: what a user sees when installed packages are sound, broken or at odds."""

import json

import pytest

from palace_core import PalaceError, PalaceWarning, contracts, hookspecs
from palace_core.catalog import HOOKS, installed
from palace_core.plugin import INTERFACE, Plugin

LEAVES = """
class Leaves(NodeFiltration):
    "Whether a node has few neighbours."
    name = "leaves"
    most: int = 1
    {}

    def node_values(self, graph):
        return graph.degrees() <= self.most

@hookimpl
def palace_filtrations():
    return [Leaves]
"""


def listed(palace, name):
    plugins = json.loads(palace("plugins", "list", "--json").stdout)["plugins"]
    return [plugin for plugin in plugins if plugin["name"] == name]


def test_every_built_in_module_loads_and_no_name_clashes():
    catalog = installed()
    assert catalog.failures == {}
    assert {entry.plugin.role for entry in catalog.entries} == {contract.role for contract in HOOKS.values()}
    assert all(catalog.named(entry.plugin.role, entry.plugin.name) == [entry] for entry in catalog.entries)


def test_every_contract_has_a_hook():
    assert {name for name in vars(hookspecs) if name.startswith("palace_")} == set(HOOKS)
    roles = {one for one in Plugin.__subclasses__() if one.__module__ == contracts.__name__}
    assert roles == set(HOOKS.values())


def test_a_package_is_listed_with_its_provider_and_options(install, palace):
    install("trees", LEAVES.format(""))
    assert listed(palace, "leaves") == [
        {
            "name": "leaves",
            "kind": "filtration",
            "provider": "palace-trees",
            "version": "1.2",
            "interface": 1,
            "summary": "Whether a node has few neighbours.",
            "options": {"most": 1, "persistence": "extended"},
            "unavailable": None,
        }
    ]
    text = " ".join(palace("plugins", "list").stdout.split())
    assert "filtration leaves palace-trees 1.2 Whether a node has few neighbours. options: most=1," in text


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("def (", "SyntaxError"),
        ("raise SystemExit('no licence')", "no licence"),
        ("", "none of the hooks palace_filtrations"),
        ("def palace_kernels(): return []", "palace_kernels lacks the decorator @hookimpl"),
        ("@hookimpl\ndef palace_kernel(): return []", "unknown hook 'palace_kernel'"),
        ("@hookimpl\ndef palace_kernels(extra): return []", "extra"),
        ("@hookimpl\ndef palace_kernels(): return 1 / 0", "ZeroDivisionError"),
        ("@hookimpl\ndef palace_kernels(): return Kernel", "must return a list of classes"),
        ("@hookimpl\ndef palace_kernels(): return [Kernel()]", "must return subclasses of Kernel"),
        ("@hookimpl\ndef palace_kernels(): return [Selector]", "must return subclasses of Kernel"),
        (LEAVES.format("name = 'leaves',"), "Leaves.name must be of type str"),
        (LEAVES.format("interface = '1'"), "Leaves.interface must be of type int"),
        (LEAVES.format("requires = ['torch']"), "Leaves.requires must be of type dict"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_faulty_package_is_reported_and_the_others_work(install, source, reason):
    install("faulty", source)
    install("trees", LEAVES.format(""))
    with pytest.warns(PalaceWarning, match=rf"(?s)faulty \(palace-faulty\) failed to load: .*{reason}"):
        catalog = installed()
    assert catalog.build("filtration", "leaves").most == 1
    assert catalog.build("filtration", "degree").name == "degree"


def test_the_commands_show_a_failure_to_load(install, palace):
    install("faulty", "import no_such_module")
    for words in (["list"], ["check", "faulty"]):
        assert "failed to load: ModuleNotFoundError" in palace("plugins", *words).output
    [failure] = json.loads(palace("plugins", "list", "--json").stdout)["failures"]
    assert failure["source"] == "faulty (palace-faulty)"


def test_a_clash_names_both_providers_and_spares_other_names(install, palace):
    install("rival", LEAVES.format("name = 'Heat_Kernel'"))
    with pytest.raises(PalaceError, match=r"both palace-tda \(.*\) and palace-rival \(rival\)"):
        installed().build("filtration", "heat-kernel")
    assert "palace-rival" in listed(palace, "heat-kernel")[0]["unavailable"]
    assert palace("plugins", "check", "rival").exit_code == 1
    assert installed().build("filtration", "degree").name == "degree"


def test_an_alias_clashes_too(install):
    source = "class {}(DatasetSource): aliases = ('toy',)\n@hookimpl\ndef palace_datasets(): return [{}]"
    install("first", source.format("One", "One"))
    install("second", source.format("Two", "Two"))
    with pytest.raises(PalaceError, match=r"palace-first.*palace-second"):
        installed().find("dataset", "toy")


def test_one_class_offered_twice_is_no_clash(install):
    install("trees", LEAVES.format(""))
    install("forest", "from trees import palace_filtrations")
    assert installed().find("filtration", "leaves").__module__ == "trees"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"interface = {INTERFACE + 1}", f"interface {INTERFACE + 1} and this PALACE has {INTERFACE}"),
        ("requires = {'no_such_module': None}", "no_such_module is not installed"),
        ("requires = {'no_such_module.part': None}", "no_such_module is not installed"),
    ],
)
def test_an_unavailable_plugin_says_why(install, palace, line, reason):
    install("trees", LEAVES.format(line))
    with pytest.raises(PalaceError, match=reason):
        installed().build("filtration", "leaves")
    assert reason in listed(palace, "leaves")[0]["unavailable"]
    checked = palace("plugins", "check", "leaves")
    assert checked.exit_code == 1
    assert reason in checked.stdout


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(PalaceError, match=r"Did you mean 'gaussian'.*Choose from: additive, .*linear"):
        installed().build("kernel", "gausian")
