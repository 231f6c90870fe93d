//! A config of many resources, and its variables.
//!
//! Each resource has ten string leaves, five of them templates. Most templates are distinct, so a
//! cache keyed by their text could not stand in for a fast parser.

use serde_json::{Value as Json, json};

const KINDS: [&str; 5] = ["instance", "database", "load_balancer", "bucket", "worker"];
const ROLES: [&str; 4] = ["web", "api", "db", "queue"];

pub fn variables() -> Json {
    json!({"var": {
        "env": "production", "region": "eu-west-1", "project": "storefront", "domain": "example.com",
        "replicas": 3, "base_port": 8000, "high_availability": true,
        "zones": ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
        "network": {"id": "net-0a1b2c3d", "cidr": "10.20.0.0/16"},
        "owners": {"web": "frontend", "api": "backend", "db": "storage", "queue": "platform"},
        "sizes": {"small": "2cpu-4gb", "large": "8cpu-32gb"},
        "listeners": [
            {"name": "http", "port": 80, "public": true},
            {"name": "https", "port": 443, "public": true},
            {"name": "metrics", "port": 9100, "public": false},
        ],
    }})
}

pub fn config(count: usize) -> Json {
    let mut resources = json!({});
    for i in 0..count {
        let role = ROLES[i % ROLES.len()];
        resources[KINDS[i % KINDS.len()]][format!("{role}_{i}")] = resource(i, role);
    }
    json!({"resource": resources})
}

fn resource(i: usize, role: &str) -> Json {
    let references = [
        "${var.network.id}".into(),
        "${var.network.cidr}".into(),
        format!("${{var.zones[{}]}}", i / 4 % 3),
        format!("${{var.owners.{role}}}"),
    ];
    let operators = [
        format!("${{var.base_port + {i}}}"),
        format!("${{var.replicas * {} + length(var.zones)}}", i + 1),
        format!("${{(var.base_port + {i}) % 1024 >= var.replicas * 100}}"),
    ];
    let conditionals = [
        format!(r#"${{var.env == "production" ? var.sizes.large : "custom-{i}"}}"#),
        format!("${{var.high_availability && var.replicas > {} ? {} : 1}}", i % 5, i + 2),
        format!(
            r#"${{var.region != "us-east-1" ? "{role}-{i}-${{var.region}}" : var.sizes.small}}"#
        ),
    ];
    let collections = [
        format!(r#"${{[for zone in var.zones : "{role}-{i}.${{zone}}"]}}"#),
        format!("${{{{for l in var.listeners : l.name => l.port + {i} if l.public}}}}"),
        format!(r#"${{upper(join("-", [var.project, var.env, "{role}{i}"]))}}"#),
        format!(
            r#"--id={i} --zones=${{join(",", var.zones)}} --owner=${{upper(var.owners.{role})}}"#
        ),
    ];
    json!({
        "name": format!("${{var.project}}-${{var.env}}-{role}-{i}"),
        "description": format!("Serves {role} traffic for shard {i}"),
        "image": format!("registry.example.com/{role}:1.{}.{}", i % 40, i % 7),
        "enabled": !i.is_multiple_of(11),
        "settings": {"size": conditionals[i / 3 % 3], "weight": operators[i % 3], "timeout": 30 + i % 90},
        "interfaces": [{"attach_to": references[i / 7 % 4], "mode": "private"}],
        "arguments": ["--verbose", collections[i / 5 % 4]],
        "tags": {"role": role},
    })
}
