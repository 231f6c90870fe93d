//! The manual's list of codes, against the source.

use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_manual_lists_every_code() {
    let read = |file| fs::read_to_string(Path::new(ROOT).join(file)).unwrap();
    let (source, page) = (read("src/error/kind.rs"), read("docs/errors.md"));
    let arms = source.split_once("pub fn code").unwrap().1.split("\n    }").next().unwrap();
    let codes: Vec<_> = arms.split('"').skip(1).step_by(2).collect();
    let rows = page.split_once("## Codes").unwrap().1.lines();
    let listed: Vec<_> =
        rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    assert!(codes.contains(&"undefined"));
    assert_eq!(listed, codes);
}
