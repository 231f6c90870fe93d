//! Modules and HCL files through the library, at the sizes and depths that the limits allow.

#![cfg(feature = "terraform")]

use hil_eval::terraform::Module;
use hil_eval::{Document, Error, Expression, Format, Limits, RawConfig, Scope, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn module_of(name: &str, text: &str) -> Result<Module, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    let module = Module::open(folder.path());
    // File functions need the folder to be there for as long as the module is evaluated.
    FOLDERS.with_borrow_mut(|folders| folders.push(folder));
    module
}

thread_local! {
    static FOLDERS: std::cell::RefCell<Vec<tempfile::TempDir>> = const { std::cell::RefCell::new(Vec::new()) };
}

fn ask(module: &Module, text: &str, scope: &Scope) -> Result<Value, Error> {
    module.evaluate(&Expression::parse(text)?, scope)
}

fn with_steps(steps: u64) -> Scope {
    let (mut scope, mut limits) = (Scope::new(), Limits::default());
    (limits.steps, limits.steps_per_input_byte) = (steps, 0);
    scope.set_limits(limits);
    scope
}

fn on_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn nested(open: &str, middle: &str, close: &str, levels: usize) -> String {
    format!("{}{middle}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn a_long_chain_takes_no_stack_and_linear_steps() {
    on_small_stack(|| {
        let links: String =
            (1..=10_000).map(|n| format!("a{n} = local.a{} + 1\n", n - 1)).collect();
        let module = module_of("main.tf", &format!("locals {{\na0 = 0\n{links}}}")).unwrap();
        assert_eq!(ask(&module, "local.a10000", &with_steps(400_000)).unwrap(), 10_000.into());
    });
}

#[test]
fn many_references_in_one_expression_take_linear_steps() {
    let locals: String = (0..2000).map(|n| format!("a{n} = 1\n")).collect();
    let sum: String = (0..2000).map(|n| format!(" + local.a{n}")).collect();
    let text = format!(
        "locals {{\n{locals}sum = 0{sum}\nall = [for i in range(1000) : a_b.c[i].n]\n}}
         resource \"a_b\" \"c\" {{\ncount = 1000\nn = count.index\n}}"
    );
    let (module, scope) = (module_of("main.tf", &text).unwrap(), with_steps(100_000));
    assert_eq!(ask(&module, "local.sum", &scope).unwrap(), 2000.into());
    assert_eq!(ask(&module, "local.all[999]", &scope).unwrap(), 999.into());
}

#[test]
fn deep_files_fit_a_small_stack_or_meet_the_limit() {
    on_small_stack(|| {
        let dynamic = "dynamic \"b\" {\nfor_each = [1]\ncontent {\n";
        for (levels, must_fit) in [(120, true), (245, false), (100_000, false)] {
            let variable = format!(
                "variable \"v\" {{\ntype = {}\ndefault = {}\n}}",
                nested("list(", "number", ")", levels),
                nested("[", "\"1\"", "]", levels)
            );
            let files = [
                (
                    "main.tf",
                    format!(
                        "resource \"a\" \"b\" {{\n{}}}",
                        nested("b {\n", "x = 1\n", "}\n", levels)
                    ),
                ),
                (
                    "main.tf",
                    format!("resource \"a\" \"b\" {{\n{}}}", nested(dynamic, "", "}\n}\n", levels)),
                ),
                ("main.tf", variable),
                (
                    "main.tf.json",
                    format!(r#"{{"locals": {{"a": {}}}}}"#, nested("[", "\"${1}\"", "]", levels)),
                ),
            ];
            for (name, text) in files {
                let rendered = module_of(name, &text).and_then(|module| {
                    assert!(module.variables().is_empty());
                    module.interpolate(&Scope::new())?.config().to_text(Format::Json)
                });
                if let Err(error) = rendered {
                    assert!(!must_fit && error.to_string().contains("nesting limit"), "{error}");
                }
            }
        }
    });
}

#[test]
fn blocks_labels_and_lists_all_count_as_nesting() {
    on_small_stack(|| {
        let read =
            |text: String| Document::parse(&text, Format::Hcl).map_err(|error| error.to_string());
        assert!(read(nested("b {\n", "", "}\n", 249)).is_ok());
        assert!(read(format!("a = {}", nested("{a = ", "x", "}", 249))).is_ok());
        for text in [
            nested("b {\n", "", "}\n", 251),
            format!("b {}{{}}", "label ".repeat(100_000)),
            nested("b {}\nb {\n", "", "}\n", 130),
        ] {
            assert!(read(text).unwrap_err().contains("nesting limit"));
        }
    });
}

#[test]
fn calls_that_double_at_each_level_meet_a_limit() {
    let text = "variable \"n\" { default = 0 }
        module \"m\" {\nsource = \"./\"\ncount = var.n < 100 ? 2 : 0\nn = var.n + 1\n}
        output \"o\" { value = length(module.m) }";
    let error =
        ask(&module_of("main.tf", text).unwrap(), "output.o", &with_steps(200_000)).unwrap_err();
    assert!(error.to_string().contains("step limit"), "{error}");
}

#[test]
fn the_scope_is_converted_like_any_other_input() {
    let mut module = module_of("main.tf", "variable \"ports\" { type = set(number) }").unwrap();
    module.set_variable_text("ports", "[1]").unwrap();
    let scope = Scope::from_serialize(serde_json::json!({"var.ports": ["80", 22, 80]})).unwrap();
    assert_eq!(ask(&module, "var.ports", &scope).unwrap(), Value::set([22, 80]).unwrap());
    assert_eq!(ask(&module, "var.ports", &Scope::new()).unwrap(), Value::set([1]).unwrap());
}

#[test]
fn a_module_can_be_shared_between_threads() {
    let module = module_of("main.tf", "locals { a = 1 }").unwrap();
    let answer = std::thread::scope(|threads| {
        threads.spawn(|| ask(&module, "local.a", &Scope::new())).join()
    });
    assert_eq!(answer.unwrap().unwrap(), 1.into());
}

#[test]
fn a_stored_hcl_config_means_the_same() {
    let text = "a = \"$${x}\"\r\nb = <<EOT\r\n${a}\r\nEOT\r\nc = true ? [\"$${y}\"] : []\r\n";
    let document = Document::parse(text, Format::Hcl).unwrap();
    let raw = RawConfig::from_documents([document], &Default::default()).unwrap();
    let again: RawConfig = serde_json::from_str(&serde_json::to_string(&raw).unwrap()).unwrap();
    let expected = serde_json::json!({"a": "${x}", "b": "${x}\n", "c": ["${y}"]});
    for config in [raw, again] {
        assert_eq!(
            serde_json::json!(config.interpolate(&Scope::new()).unwrap().config()),
            expected
        );
    }
}

const PIECES: [&str; 20] = [
    "a", "b ", " = ", "{", "}", "\n", "\r\n", "\"", "${", "[", "]", "1", ",", "for ", "<<E\n",
    "E\n", "#", "/*", "é", "-",
];

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_or_refused_with_a_position(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12)) {
        if let Err(error) = Document::parse(&format!("a = 1\nb {{\nc = {}\n}}", pieces.concat()), Format::Hcl) {
            prop_assert!(error.diagnostics().iter().all(|fault| fault.location().is_some()), "{error}");
        }
    }
}
