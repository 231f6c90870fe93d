import json

import hil_eval
import pytest
from hil_eval import UNKNOWN, Range, terraform

ROOT = """variable "zones" { type = list(string) }
module "net" {
  source = "../net"
  zones  = var.zones
}
module "dns" { source = "example/dns/x" }
output "ids" { value = module.net.ids }
"""
NET = """variable "zones" {}
resource "x_subnet" "a" {
  count = length(var.zones)
  zone  = var.zones[count.index]
  route { to = x_net.n.id }
}
resource "x_net" "n" {}
output "ids" { value = x_subnet.a[*].id }
"""


def test_a_project_lists_the_resources_of_its_modules(write):
    write("net/main.tf", NET)
    project = terraform.load(write("app/main.tf", ROOT).parent, variables={"zones": ["a", "b"]})
    last = project.resources[-1]
    assert (last.address, last.type, last.index) == ("module.net.x_subnet.a[1]", "x_subnet", 1)
    assert last.values == {"zone": "b", "route": [{"to": UNKNOWN}]}
    assert (last.range, last.ranges["zone"].line) == (Range("../net/main.tf", 2, 1, 6, 2), 4)
    assert last.references == ["module.net.x_net.n"]
    assert project.outputs == {"ids": [UNKNOWN, UNKNOWN]}
    assert [it.source for it in project.unresolved_modules] == ["example/dns/x"]
    assert len(json.loads(project.to_json())["resource_changes"]) == 3


def test_a_project_goes_on_past_an_error_but_not_past_a_misspelt_variable(write):
    write("main.tf", 'resource "a" "b" {\n  c = 1 + "x"\n  d = 2\n}\n')
    with pytest.warns(hil_eval.ConfigWarning, match="main.tf:2"):
        project = terraform.load(".")
    assert project.resources[0].values == {"c": UNKNOWN, "d": 2}
    assert [it.severity for it in project.diagnostics] == ["error"]
    with pytest.raises(hil_eval.Error, match="no variable `nope`"):
        terraform.load(".", variables={"nope": 1})


def test_check_knows_host_functions_and_modules(write):
    file = write("a.yaml", "a: ${twice(1)}\n")
    assert [it.code for it in hil_eval.check(file)] == ["unknown-function"]
    assert hil_eval.check(file, functions={"twice": lambda n: 2 * n}) == []
    write("m/main.tf", 'output "a" { value = var.nope }\n')
    assert [str(it.range) for it in hil_eval.check(module="m")] == ["main.tf:1:22"]


def test_explain_names_the_source_or_what_is_awaited(write):
    file = write("a.yaml", "port: 1\nurl: ${lb.ip}:${port}\n")
    known = hil_eval.explain("port", file, overrides={"port": 2})
    assert (known.value, known.source) == (2, 'overrides["port"]')
    assert [it.line for it in known.overrides] == [1]
    unknown = hil_eval.explain("url", file, unknown="lb")
    assert (unknown.known, unknown.value, unknown.waits_for) == (False, UNKNOWN, ["lb.ip"])


def test_a_plan_compares_sets_by_their_identity():
    before = {"disks": [{"name": "a", "gb": 1}, {"name": "b", "gb": 1}], "at": 1}
    after = {"disks": [{"name": "b", "gb": "${1 + 1}"}, {"name": "a", "gb": 1}], "at": 2}
    plan = hil_eval.plan(after, before=before, as_set={"disks": "name"}, ignore="at")
    assert [(it.action, it.before, it.after) for it in plan.edits] == [("update", 1, 2)]
    assert not hil_eval.plan(before, before=before).has_changes


def test_an_inferred_config_renders_back(in_repository):
    found = hil_eval.infer("examples/infer/resources.yaml")
    assert hil_eval.load(found.config, scope=found.outputs)["subnet"]["a"] == {"vpc": "vpc-1"}
    assert [it.reason for it in found.skipped] == ["ambiguous"]
    folder = "examples/infer/generated"
    assert "aws_vpc.main.id" in hil_eval.rewrite(f"{folder}/terraform.tfstate", f"{folder}/main.tf")
