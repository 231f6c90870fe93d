//! Expressions, with the answers of OpenTofu's console.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use hil_eval::{
    Diagnostic, Document, ErrorKind, Expression, Options, Project, Scope, Severity, Unknown, Value,
};
use libtest_mimic::{Failed, Trial};
use serde::Deserialize;

use crate::{CASES, lines_of, name_of, shell};

static SCOPE: LazyLock<Scope> = LazyLock::new(|| {
    Scope::from_serialize(Document::from_file(format!("{CASES}/scope.json")).unwrap()).unwrap()
});

#[derive(Clone, Deserialize)]
struct Case {
    expr: String,
    want: Option<String>,
    error: Option<String>,
    code: Option<String>,
}

pub fn trials() -> Vec<Trial> {
    let trial =
        |file: &Path, case: Case| Trial::test(name_of(file, &case.expr), move || case.run());
    let differences_file = Path::new(CASES).join("differences.jsonl");
    let differences: Vec<Case> = lines_of(&differences_file);
    let ours: HashMap<_, _> = differences.iter().map(|case| (&case.expr, case)).collect();

    let mut trials = Vec::new();
    for file in shell::files_in("tests/cases/expressions") {
        for case in lines_of::<Case>(&file) {
            trials.push(trial(&file, ours.get(&case.expr).map_or(case, |&ours| ours.clone())));
        }
    }
    assert!(differences.len() * 50 <= trials.len(), "more than 2% of the cases differ");
    trials.extend(differences.into_iter().map(|case| trial(&differences_file, case)));
    trials
}

impl Case {
    fn run(&self) -> Result<(), Failed> {
        let got = console(&self.expr, &SCOPE);
        let (holds, wanted) = match (&self.want, &self.error, &self.code) {
            (Some(want), None, None) => {
                (got.as_ref().is_ok_and(|got| is_same_text(got, want, &self.expr)), want.clone())
            }
            (None, Some(error), Some(code)) => (
                got.as_ref().is_err_and(|got| got.kind().code() == code),
                format!("the error `{code}` ({error})"),
            ),
            _ => (false, "a case with either `want`, or both `error` and `code`".into()),
        };
        if holds {
            // An unknown may yet turn into an error.
            let has_value = got.is_ok_and(|got| !got.contains("(known after apply)"));
            return if has_value { passes_check(&self.expr) } else { Ok(()) };
        }
        let got = got.unwrap_or_else(|got| format!("the error `{}`: {got}", got.kind().code()));
        Err(format!("want {wanted}\ngot  {got}").into())
    }
}

/// What has a value is no error under `check`, whether the scope gives values, types or only names.
fn passes_check(text: &str) -> Result<(), Failed> {
    static SCOPES: LazyLock<[Scope; 3]> = LazyLock::new(|| {
        let (mut typed, mut named) = (Scope::new(), Scope::new());
        for root in SCOPE.names() {
            let value = SCOPE.get(&hil_eval::Path::from_iter([root])).unwrap();
            typed.insert(root, Value::from(Unknown::new(value.ty()))).unwrap();
            named.insert(root, Value::unknown()).unwrap();
        }
        [SCOPE.clone(), typed, named]
    });
    let expression = Expression::parse_either(text, &Options::new())?;
    let template =
        if Expression::parse(text).is_ok() { format!("${{{text}\n}}") } else { text.into() };
    let layer = Document::from_serialize(HashMap::from([("checked", template)]))?;
    for scope in SCOPES.iter().filter(|_| expression.type_query().is_none()) {
        let found =
            Project::builder(scope.clone(), Options::new()).layer(layer.clone().into()).check()?;
        // These are errors even in a branch that is not taken.
        let is_mistake = |it: &Diagnostic| match it.kind() {
            ErrorKind::Undefined(name) => !SCOPE.names().contains(&name.split('.').next().unwrap()),
            kind => {
                matches!(kind, ErrorKind::UnknownFunction(_))
                    || it.help().is_some_and(|help| help.starts_with("the signature is"))
            }
        };
        if let Some(error) =
            found.iter().find(|it| it.severity() == Severity::Error && !is_mistake(it))
        {
            return Err(format!("`check` finds: {error}").into());
        }
    }
    Ok(())
}

fn console(text: &str, scope: &Scope) -> hil_eval::Result<String> {
    let expression = Expression::parse_either(text, &Options::new())?;
    match expression.type_query() {
        Some(argument) => Ok(argument.evaluate(scope)?.type_to_string()),
        None => Ok(expression.evaluate(scope)?.to_string()),
    }
}

/// OpenTofu prints about 155 digits of an endless fraction, and its float functions vary in the last.
fn is_same_text(got: &str, want: &str, expr: &str) -> bool {
    let words = |text| str::split_inclusive(text, |c: char| !c.is_ascii_digit() && c != '.');
    let is_close = |(ours, theirs): (&str, &str)| {
        let [a, b] =
            [ours, theirs].map(|word| word.trim_end_matches(|c: char| !c.is_ascii_digit()));
        let is_inexact =
            b.len() > if expr.contains("pow(") || expr.contains("log(") { 16 } else { 100 };
        let is_near = a
            .parse::<f64>()
            .is_ok_and(|a| b.parse::<f64>().is_ok_and(|b| (a - b).abs() <= b / 1e15));
        is_inexact && is_near && ours[a.len()..] == theirs[b.len()..]
    };
    words(got).count() == words(want).count()
        && words(got).zip(words(want)).all(|pair| pair.0 == pair.1 || is_close(pair))
}
