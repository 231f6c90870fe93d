//! Ordinary idioms take steps in proportion to their input. The cases are model-written.
//!
//! Each must fit a budget that is a small multiple of its size, so no test needs a clock.

use hil_eval::{Expression, Limits, Options, RawConfig, Scope, Value, staged};
use serde_json::json;

const SIZE: u64 = 2_000;

fn scope(steps_each: u64) -> Scope {
    let mut limits = Limits::default();
    (limits.steps, limits.steps_per_input_byte) = (steps_each * SIZE, 0);
    (limits.bytes, limits.bytes_per_input_byte) = (200 * steps_each * SIZE, 0);
    let mut scope = Scope::new();
    scope.set_limits(limits);
    scope.insert("m", Value::object((0..SIZE).map(|at| (format!("k{at:04}"), at)))).unwrap();
    scope.insert("rows", Value::tuple((0..SIZE).map(|at| Value::object([("id", at)])))).unwrap();
    scope.insert("on", true).unwrap();
    scope
}

#[test]
fn what_a_loop_does_not_change_is_evaluated_once() {
    let bodies = [
        "element(rows[*].id, v)",
        "rows.*.id[v]",
        "(rows[*].id)[v]",
        "values(m)[v]",
        "index(keys(m), k)",
        "contains(keys(m), k) ? v : 0",
        "contains([for row in rows : row.id], v) ? v : 0",
        "(on ? m : {})[k]",
        "(v >= 0 ? m : {})[k]",
        "(v >= 0 ? rows : [])[v].id",
        "(v >= 0 ? m : null)[k]",
        "lookup(merge(m, {x = 1}), k)",
        "try(values(m)[v], 0)",
        "sum([for one in [1] : one * values(m)[v]])",
    ];
    for body in bodies {
        let sum = Expression::parse(&format!("sum([for k, v in m : {body}])")).unwrap();
        let sum = sum.evaluate(&scope(50)).unwrap_or_else(|error| panic!("{body}: {error}"));
        assert_eq!(sum, (SIZE * (SIZE - 1) / 2).into(), "{body}");
    }
}

#[test]
fn a_function_of_the_host_is_called_in_each_round() {
    use std::sync::atomic::{AtomicU64, Ordering};
    let (count, mut scope) = (AtomicU64::new(0), Scope::new());
    scope.register(hil_eval::Function::new("next", move |_| {
        Ok(count.fetch_add(1, Ordering::Relaxed).into())
    }));
    let counted = Expression::parse("[for x in [0, 0, 0] : x + abs(next())]").unwrap();
    assert_eq!(counted.evaluate(&scope).unwrap(), Value::tuple([0, 1, 2]));
}

#[test]
fn a_residual_reads_one_large_map_from_many_keys() {
    let map = serde_json::Map::from_iter((0..SIZE).map(|at| (format!("k{at}"), json!(at))));
    let forms = [
        "map[late]",
        "lookup(map, late, 0)",
        "map.k7 + late",
        "m.k0007 + late",
        "on ? map[late] : 0",
    ];
    for form in forms {
        let keys = vec![format!("${{{form}}}"); SIZE as usize];
        let (raw, mut scope) =
            (RawConfig::new(json!({"map": map, "keys": keys})).unwrap(), scope(300));
        scope.insert("late", Value::unknown()).unwrap();
        let rest = staged::residual(&raw, &scope, &Options::new())
            .unwrap_or_else(|error| panic!("{form}: {error}"));
        assert!(json!(rest).to_string().len() < 100 * SIZE as usize, "{form}");
        scope.replace("late", if form.contains('+') { json!(1) } else { json!("k8") }).unwrap();
        let second = RawConfig::new(rest).unwrap().interpolate(&scope).unwrap();
        assert_eq!(second.config().get(&"keys[9]".parse().unwrap()), Some(8.into()), "{form}");
    }
}

#[cfg(feature = "terraform")]
#[test]
fn what_instances_share_is_evaluated_once() {
    let folder = tempfile::tempdir().unwrap();
    let main = format!(
        r#"
        resource "x" "a" {{
          count = {SIZE}
          n     = count.index
        }}
        resource "x" "b" {{
          count = {SIZE}
          n     = element(x.a[*].n, count.index)
          dynamic "rule" {{
            for_each = [count.index]
            content {{ n = x.a.*.n[rule.value] }}
          }}
        }}
        locals {{ hosts = {{ for it in x.a[*].n : "h${{it}}" => {{ port = it }} }} }}
        module "host" {{
          source   = "./host"
          for_each = local.hosts
          name     = each.key
          all      = local.hosts
        }}"#
    );
    let host = r#"
        variable "name" { type = string }
        variable "all" { type = map(object({ port = number })) }
        output "port" { value = var.all[var.name].port }"#;
    std::fs::create_dir(folder.path().join("host")).unwrap();
    std::fs::write(folder.path().join("main.tf"), main).unwrap();
    std::fs::write(folder.path().join("host/main.tf"), host).unwrap();
    let module = hil_eval::terraform::Module::open(folder.path()).unwrap();
    for list in ["x.b[*].n", "x.b[*].rule[0].n", "[for it in module.host : it.port]"] {
        let sum =
            module.evaluate(&Expression::parse(&format!("sum({list})")).unwrap(), &scope(400));
        assert_eq!(
            sum.unwrap_or_else(|error| panic!("{list}: {error}")),
            (SIZE * (SIZE - 1) / 2).into()
        );
    }
}
