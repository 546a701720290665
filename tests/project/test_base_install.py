"""What the base install brings, and that the package needs no more."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
COPYLEFT = r"(?:\b[AL]?GPL|General Public License)"
WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
from PIL import Image
from langgraph_reflect import ReflectMiddleware, check
from langgraph_reflect.cli.main import main
from langgraph_reflect.verifiers import Finding

def agrees(claims, scene):
    return [Finding(claim.id, True) for claim in claims]

picture, question = Image.new("RGB", (8, 8)), "Is the cup left of the laptop?"
report = check(picture, "Yes.", question=question, verifiers=[agrees])
print([claim["kind"] for claim in report["claims"]])
"""


def installed_by(requirements):
    """The names of the packages that these bring, directly or not."""
    seen, waiting = set(), [Requirement(line) for line in requirements]
    while waiting:
        wanted = waiting.pop()
        for extra in ("", *wanted.extras):
            if (key := (canonicalize_name(wanted.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, distribution(wanted.name).requires or [])
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}


def is_copyleft(name):
    """By its metadata, or by its list of the libraries that its wheel bundles."""
    package = distribution(name)
    fields = [package.metadata.get(field, "") for field in ("License-Expression", "License")]
    # The second field may hold a whole text, and the MPL's text speaks of the GPL.
    declared = [field.strip().partition("\n")[0] for field in fields]
    declared += package.metadata.get_all("Classifier", [])
    for file in package.files:
        if re.match("LICEN[CS]E|COPYING", file.name):
            declared += re.findall(r"(?m)^License: .*", file.read_binary().decode("latin-1"))
    return any(re.search(COPYLEFT, line) for line in declared)


def test_nothing_in_the_base_install_is_under_the_gpl_lgpl_or_agpl():
    assert [*filter(is_copyleft, installed_by(PROJECT["dependencies"]))] == []


@pytest.mark.parametrize(
    ("field", "licence_file"),
    [
        ("License-Expression: MIT AND LGPL-3.0-or-later", ""),
        ("License: AGPLv3", ""),
        ("Classifier: License :: OSI Approved :: GNU General Public License v2", ""),
        ("License-Expression: MIT", "Name: libquadmath\nLicense: LGPL-2.1-or-later"),
    ],
)
def test_copyleft_is_found_in_a_dependency_of_a_dependency(
    field, licence_file, tmp_path, monkeypatch
):
    for name, line in ("outer", "Requires-Dist: inner; extra == 'more'"), ("inner", field):
        (folder := tmp_path / f"{name}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\n{line}\n")
        (folder / "LICENSE").write_text(licence_file if name == "inner" else "")
        (folder / "RECORD").write_text(f"{folder.name}/LICENSE,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert [*filter(is_copyleft, installed_by(["outer[more]"]))] == ["inner"]
    assert installed_by(["outer"]) == {"outer"}


def test_a_question_is_understood_with_no_extra():
    base = {*installed_by(PROJECT["dependencies"]), PROJECT["name"]}
    hidden = [
        module
        for module, packages in packages_distributions().items()
        if base.isdisjoint(map(canonicalize_name, packages))
        and module not in sys.stdlib_module_names
    ]
    command = [sys.executable, "-c", WITHOUT_EXTRAS, *hidden]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.stdout == "['position']\n", ran.stderr
