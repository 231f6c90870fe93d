//! Expressions in a figment: `APP_PORT=9000 cargo run --example figment --features figment`.

use figment::Figment;
use figment::providers::Serialized;
use hil_eval::adapters::interpolate_figment;
use hil_eval::{Options, Scope};
use serde::Deserialize;

#[derive(Deserialize)]
struct Settings {
    url: String,
    admin_port: u16,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let layers = Figment::new()
        .merge(Serialized::default("port", "$<try(env.APP_PORT, 8080)>"))
        .merge(Serialized::default("admin_port", "$<port + 1>"))
        .merge(Serialized::default("url", "http://$<host>:$<port>"))
        .merge(Serialized::default("host", "localhost"))
        .merge(Serialized::from("shop.example", "release").key("host"))
        .select("release");

    let mut scope = Scope::new();
    scope.allow_env();
    let settings: Settings = interpolate_figment(&layers, &scope, &Options::new())?.extract()?;
    println!("{}, with the admin page on port {}", settings.url, settings.admin_port);
    Ok(())
}
