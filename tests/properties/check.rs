//! What succeeds for some input is no error under `check`.

use std::sync::LazyLock;

use hil_eval::{Diagnostic, Document, ErrorKind, Options, Project, Scope, Severity, Value};
use proptest::prelude::*;
use serde_json::json;

use super::soundness::{CONVERSIONS, SHAPES, SORTS, evaluate, late_values, stages};
use super::{Choices, choices, config};

/// The forms that skip a part, or make a type matter.
const FORMS: &[&str] = &[
    "(@V ? @V : @V)",
    "(var.w ? @V : @V)",
    "(@V == @V ? @V : @V)",
    "(false ? @V : @V)",
    "(@V && @V)",
    "(@V || @V && @V)",
    "(@V + @V)",
    "(@V < @V || @V)",
    "!@V",
    "try(@V, @V)",
    "(can(@V) ? @V : @V)",
    "(@V).a",
    "(@V)[0]",
    "(@V)[*][@V]",
    "[for x in @V : @V if @V]",
    "[for k, x in @V : [k + 1, x.a]]",
    "{for x in @V : @V => x}",
    r#""%{ for x in @V }${@V}%{ endfor }""#,
    "length(@V)",
    "upper(@V)",
    "[@V, @V]",
    "{a = @V}",
];

static VALUES: LazyLock<Vec<Value>> =
    LazyLock::new(|| Vec::from_iter(SHAPES.iter().map(|it| evaluate(it, &Scope::new()).unwrap())));

/// Each function that computes from its arguments alone, with the number that it requires.
static FUNCTIONS: LazyLock<Vec<(String, usize, bool)>> = LazyLock::new(|| {
    let scope = Scope::new();
    let functions = scope
        .functions()
        .into_iter()
        .filter(|it| !matches!(it.name(), "bcrypt" | "omit" | "include"));
    functions
        .map(|it| {
            (
                it.name().into(),
                it.get_required(),
                it.is_variadic() || it.get_params().len() > it.get_required(),
            )
        })
        .collect()
});

impl Choices {
    /// An expression of any type, whose names and calls are sound.
    fn untyped(&mut self, depth: u32) -> String {
        let form = match *self.pick(&[0, 1, 2, 2, 2, 3, 3, 4]) {
            1 => return self.pick(SHAPES).to_string(),
            kind if kind == 0 || depth == 0 => return self.pick(&["var.u", "var.w"]).to_string(),
            2 => self.pick(FORMS).to_string(),
            3 => self.pick(CONVERSIONS).to_string(),
            _ => {
                let (name, required, takes_more) = self.pick(&FUNCTIONS);
                format!(
                    "{name}({})",
                    vec!["@V"; required + usize::from(*takes_more && *self.pick(&[true, false]))]
                        .join(", ")
                )
            }
        };
        self.fill(&form, |choices, _| choices.untyped(depth - 1))
    }
}

fn errors(code: &str, scope: Scope) -> Vec<Diagnostic> {
    let layer = Document::from_serialize(json!({"key": format!("${{{code}}}")})).unwrap();
    let mut found = Project::builder(scope, Options::new()).layer(layer.into()).check().unwrap();
    found
        .retain(|it| it.severity() == Severity::Error && !matches!(it.kind(), ErrorKind::Limit(_)));
    found
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn what_succeeds_for_inputs_of_any_type_is_no_error(picks in choices(60)) {
        let code = Choices::new(picks).untyped(3);
        let found = errors(&code, Scope::new());
        let pairs = VALUES.iter().flat_map(|u| VALUES.iter().map(move |w| [("u", u.clone()), ("w", w.clone())]));
        for inputs in pairs.step_by(3).filter(|_| !found.is_empty()) {
            let [_, late] = stages(&inputs, false);
            prop_assert!(evaluate(&code, &late).is_err(), "{code}\nsucceeds for {inputs:?}\n{found:?}");
        }
    }

    #[test]
    fn what_succeeds_for_inputs_of_a_declared_type_is_no_error(picks in choices(60)) {
        let mut choices = Choices::new(picks);
        let mut input = || {
            let value = choices.pick(&VALUES).clone();
            let emptied = Value::tuple(Vec::<Value>::new()).convert(&value.ty()).ok();
            Vec::from_iter([Value::null_of(value.ty()), value].into_iter().chain(emptied))
        };
        let (first, second) = (input(), input());
        let code = choices.untyped(3);
        for (u, w) in first.iter().flat_map(|u| second.iter().map(move |w| (u, w))) {
            let [early, late] = stages(&[("u", u.clone()), ("w", w.clone())], true);
            if evaluate(&code, &late).is_ok() {
                let found = errors(&code, early);
                prop_assert!(found.is_empty(), "{code}\nsucceeds for {u:?} and {w:?}\n{found:?}");
            }
        }
    }

    #[test]
    fn a_well_typed_expression_that_succeeds_is_no_error(picks in choices(40)) {
        let mut choices = Choices::new(picks);
        let [early, late] = stages(&late_values(&mut choices), true);
        let sort = *choices.pick(SORTS);
        let code = choices.typed(sort, 3);
        if evaluate(&code, &late).is_ok() {
            let found = [Scope::new(), early, late].map(|scope| errors(&code, scope)).concat();
            prop_assert!(found.is_empty(), "{code}\n{found:?}");
        }
    }

    #[test]
    fn with_all_inputs_given_what_fails_is_reported(picks in choices(60)) {
        let mut choices = Choices::new(picks);
        let inputs = ["u", "w"].map(|name| (name, choices.pick(&VALUES).clone()));
        let (code, [_, late]) = (choices.untyped(2), stages(&inputs, false));
        let is_sure = |kind: &ErrorKind| matches!(kind, ErrorKind::Conversion(_) | ErrorKind::NoSuchMember { .. });
        let is_plain = !["try(", "for ", "&&", "||", "?"].iter().any(|word| code.contains(word));
        if is_plain && evaluate(&code, &late).is_err_and(|error| is_sure(error.kind())) {
            prop_assert!(!errors(&code, late).is_empty(), "{code} with {inputs:?}");
        }
    }
}
