//! A text of 50 MB with a million markers, and the environment that fills them in.

const MARKERS: usize = 1_000_000;
const VARIABLES: usize = 40;

pub fn environment() -> Vec<(String, String)> {
    let variable = |i| (format!("SERVICE_{i:02}"), format!("host-{i}.example.com"));
    (0..VARIABLES).map(variable).collect()
}

/// `marker` spells a variable, given its name and value. With `${env.NAME}` a line has 50 bytes.
pub fn with_markers(marker: fn(&str, &str) -> String) -> String {
    let markers = Vec::from_iter(environment().iter().map(|(name, value)| marker(name, value)));
    let line = |i| format!("route {i:07} = https://{}/status;\n", markers[i * 7 % VARIABLES]);
    (0..MARKERS).map(line).collect()
}
