//! Terraform modules and their states.

use std::path::PathBuf;
use std::sync::LazyLock;

use hil_eval::plan::Planner;
use hil_eval::terraform::Module;
use hil_eval::{Document, Format, Input, Project, ProjectBuilder, Scope};

use crate::setting::{SECRET, limits, options, parts, shown};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    std::fs::create_dir(folder.join("child")).unwrap();
    let secret = format!("variable \"s\" {{\n  sensitive = true\n  default = \"{SECRET}\"\n}}\n");
    std::fs::write(folder.join("secret.tf"), secret).unwrap();
    folder
});

fn write(name: &str, text: &str) -> PathBuf {
    let file = FOLDER.join(name);
    std::fs::write(&file, text).unwrap();
    file
}

/// The parts are a module, its state and the module `./child`. Only the plan's JSON shows a secret.
pub fn with_state(text: &str) {
    let [root, state, child] = parts(text);
    write("main.tf", root);
    write("child/main.tf", child);
    let mut scope = Scope::new();
    scope.set_limits(limits());
    let state = (!state.is_empty()).then(|| Input::text("state.json", state));
    let builder = Project::builder(scope, options()).module(&*FOLDER);
    let builder = state.into_iter().fold(builder, ProjectBuilder::state);
    let may_show_secret = ["nonsensitive", "file"].iter().any(|it| text.contains(it));
    let check = |text: String| assert!(may_show_secret || !text.contains(SECRET), "{text}");
    check(format!("{:?}", builder.check()));
    check(format!(
        "{:?}",
        builder.plan(&Planner::new().limits(limits()), None).and_then(|it| it.to_text(false))
    ));
    let Some(resources) = shown(builder.resources()) else { return };
    check(format!("{resources} {:?}", resources.diagnostics()));
    if let Some(json) = shown(resources.to_json()) {
        assert!(json.starts_with('{'));
    }
}

/// The parts are a module and its state. The rewritten file is a module, with nothing left to rewrite.
pub fn rewrite(text: &str) {
    let [root, state] = parts(text);
    let Some(state) = shown(Document::parse(state, Format::Json)) else { return };
    let rewrite = |text: &str| hil_eval::infer::rewrite(&state, write("main.tf", text), &options());
    let Some(rewritten) = shown(rewrite(root)) else { return };
    assert_eq!(rewritten.lines().count(), root.lines().count(), "{rewritten}");
    assert_eq!(rewrite(&rewritten).expect(&rewritten), rewritten);
    Module::open_with(&*FOLDER, &options()).expect(&rewritten);
}
