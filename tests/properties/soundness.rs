//! A known answer does not change when the unknowns get values.

use hil_eval::{Document, Expression, Format, RawConfig, Result, Scope, Type, Unknown, Value};
use proptest::prelude::*;
use serde_json::json;

use super::{Choices, choices, config};

pub const SORTS: &[char] = &['B', 'N', 'S', 'L', 'T', 'M'];

/// Values of many shapes, which convert to one type in some combinations.
pub const SHAPES: &[&str] = &[
    "1",
    r#""a""#,
    r#""1""#,
    "true",
    "false",
    "null",
    "[]",
    "[1]",
    r#"["a", 1]"#,
    "[[1]]",
    "{}",
    "{a = 1}",
    r#"{a = "a", b = 1}"#,
    "{a = [1]}",
    "tolist([1])",
    r#"toset(["a"])"#,
    "tomap({a = 1})",
];

/// `@V` is an operand, and `@U` an input or one of the shapes.
pub const CONVERSIONS: &[&str] = &[
    "tolist([@U, @V])",
    "toset([@V, @U])",
    "tomap({a = @V, b = @V})",
    "list(@V, @V)",
    "(true ? @V : @V)",
    "(var.u ? @V : @V)",
    "coalesce(@V, @V)",
    "concat(@V, @V)",
    "distinct([@V, @U])",
    "setunion([@V], [@V])",
    "setsubtract(@V, @V)",
    "setproduct([@V, @U], [1])",
    "matchkeys([1], [@V], [@V])",
    "lookup(@V, @U, @V)",
    "({}.a && @U)",
    "(tolist([@U, @V]) == [] || @U)",
    "(@V)[*].a",
    "(@V)[@V]",
    "[for x in @V : x if length(tolist([x, @V])) > 0]",
    r#""a${@V}""#,
];

/// Whether `late` is what `early` can turn into.
fn refines(early: &Value, late: &Value) -> bool {
    match (early, late) {
        (Value::Unknown(unknown), _) => {
            !(unknown.is_not_null() && late.is_null())
                && late.as_str().is_none_or(|text| text.starts_with(unknown.prefix()))
        }
        _ if early.is_wholly_known() => json!(early) == json!(late),
        (Value::Sequence(a), Value::Sequence(b)) if matches!(early.ty(), Type::Set(_)) => {
            a.iter().all(|a| b.iter().any(|b| refines(a, b)))
                && b.iter().all(|b| a.iter().any(|a| refines(a, b)))
        }
        (Value::Sequence(a), Value::Sequence(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| refines(a, b))
        }
        (Value::Mapping(a), Value::Mapping(b)) => {
            a.len() == b.len()
                && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && refines(&a.1, &b.1))
        }
        _ => false,
    }
}

pub fn late_values(choices: &mut Choices) -> Vec<(&'static str, Value)> {
    let mut text = || Value::from(*choices.pick(&["a", "b", "", "a-b", "A"]));
    let strings = Type::list(Type::String);
    let (s, s2, list, map) =
        (text(), text(), [text(), text(), text()], Value::object([("a", text()), ("c", text())]));
    let list = Value::tuple(list.into_iter().take(*choices.pick(&[2, 0, 1, 3])))
        .convert(&strings)
        .unwrap();
    vec![
        ("s", s),
        ("s2", s2),
        ("n", (*choices.pick(&[0, 1, 3])).into()),
        ("b", (*choices.pick(&[true, false])).into()),
        ("t", list.convert(&Type::set(Type::String)).unwrap()),
        ("l", list),
        ("m", map.convert(&Type::map(Type::String)).unwrap()),
    ]
}

/// Scopes with the inputs under `var`: first as unknowns, then with their values.
pub fn stages(inputs: &[(&str, Value)], has_types: bool) -> [Scope; 2] {
    let (mut early, mut late) = (Scope::new(), Scope::new());
    for (name, value) in inputs {
        let ty = if has_types { value.ty() } else { Type::Dynamic };
        early.insert(&format!("var.{name}"), Value::from(Unknown::new(ty))).unwrap();
        late.insert(&format!("var.{name}"), value).unwrap();
    }
    [early, late]
}

pub fn evaluate(text: &str, scope: &Scope) -> Result<Value> {
    Expression::parse(text).unwrap().evaluate(scope)
}

/// A file with the keys in the given order.
fn document(entries: &[(String, String)]) -> RawConfig {
    let entries =
        entries.iter().map(|(key, code)| format!("{key:?}: {:?}", format!("${{{code}}}")));
    let text = format!("{{{}}}", entries.collect::<Vec<_>>().join(","));
    let document = Document::parse(&text, Format::Json).unwrap();
    RawConfig::from_documents([document], &Default::default()).unwrap()
}

impl Choices {
    /// Inputs of any shape. A null one may have a type.
    fn shaped_inputs(&mut self) -> Vec<(&'static str, Value)> {
        let mut value = || {
            let value = evaluate(self.pick::<&str>(SHAPES), &Scope::new()).unwrap();
            if self.pick(&[0, 1, 2, 3, 4]) == &4 { Value::null_of(value.ty()) } else { value }
        };
        vec![("u", value()), ("w", value())]
    }

    /// A conversion, or a call of one of `functions`, on operands that cannot fail themselves.
    fn conversion(&mut self, functions: &[String]) -> String {
        let form = match !functions.is_empty() && *self.pick(&[false, true]) {
            false => self.pick(CONVERSIONS).to_string(),
            true => {
                let arguments = self.pick(&["@V", "@V, @V", "@V, @V", "@V, @V, @V", "@V..."]);
                format!("{}({arguments})", self.pick(functions))
            }
        };
        self.fill(&form, Self::operand)
    }

    fn operand(&mut self, sort: char) -> String {
        let form = match sort {
            'V' => *self.pick(&["@U", "@U", "@U", "[@U]", "[@U, @V]", "{a = @V}", "{b = @U}"]),
            _ if *self.pick(&[true, false]) => *self.pick(&["var.u", "var.w"]),
            _ => *self.pick(SHAPES),
        };
        self.fill(form, Self::operand)
    }

    /// Keys that refer to the inputs and, by `prefix` and their name, to the keys before them.
    fn entries(&mut self, prefix: &str) -> Vec<(String, String)> {
        let entry = |number| {
            let (sort, key) = (*self.pick(SORTS), format!("k{number}"));
            let code = self.typed(sort, 2);
            self.keys.extend(std::iter::repeat_n((sort, format!("{prefix}{key}")), 2));
            (key, code)
        };
        (0..5).map(entry).collect()
    }

    fn shuffled<T: Clone>(&mut self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        items.sort_by_cached_key(|_| self.picks.next());
        items
    }
}

/// Whatever `can` and `try` have found to fail must still fail later. `ask` evaluates at a stage.
fn check_failure_lasts(
    code: &str,
    ask: impl Fn(&str, usize) -> Result<Value>,
) -> Result<(), String> {
    let questions =
        [(format!("can({code})"), false.into()), (format!("try({code}, -7)"), Value::from(-7))];
    for (question, failed) in questions {
        let (Ok(early), Ok(late)) = (ask(&question, 0), ask(&question, 1)) else { continue };
        if !late.is_wholly_known() || early == failed && late != failed {
            return Err(format!("{question}\nwas {early}\nis {late}"));
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn a_known_result_does_not_change_when_unknowns_are_filled_in(picks in choices(40)) {
        let mut choices = Choices::new(picks);
        let scopes = stages(&late_values(&mut choices), true);
        let sort = *choices.pick(SORTS);
        let text = choices.typed(sort, 3);
        if let [Ok(early), Ok(late)] = scopes.map(|scope| evaluate(&text, &scope)) {
            prop_assert!(refines(&early, &late), "{text}\nwas {early}\nis {late}");
        }
    }

    #[test]
    fn a_caught_failure_lasts(picks in choices(40)) {
        let mut choices = Choices::new(picks);
        let inputs = choices.shaped_inputs();
        let scopes = stages(&inputs, *choices.pick(&[false, false, true]));
        let names = scopes[0].functions().into_iter().map(|function| function.name().to_owned());
        let functions: Vec<String> = names.filter(|name| name != "bcrypt").collect();
        let code = choices.conversion(&functions);
        let outcome = check_failure_lasts(&code, |text, stage| evaluate(text, &scopes[stage]));
        prop_assert!(outcome.is_ok(), "{}\n{inputs:?}", outcome.unwrap_err());
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn a_caught_failure_of_another_key_lasts(picks in choices(40)) {
        let mut choices = Choices::new(picks);
        let inputs = choices.shaped_inputs();
        let scopes = stages(&inputs, false);
        let entries = [("a".into(), choices.conversion(&[])), ("b".into(), "a".into())];
        let config = document(&choices.shuffled(&entries));
        let outcome = check_failure_lasts("b", |text, stage| {
            config.evaluate(&Expression::parse(text)?, &scopes[stage])
        });
        prop_assert!(outcome.is_ok(), "{}\n{entries:?}\n{inputs:?}", outcome.unwrap_err());
    }

    #[test]
    fn a_cycle_through_untaken_branches_gives_the_same_in_any_order(picks in choices(40)) {
        let mut choices = Choices::new(picks);
        let keys = ["k0", "k1", "k2", "k3"];
        let entries = keys.map(|key| {
            let taken = choices.pick(&["1", r#""a""#, "true", "sensitive(1)", "null"]);
            (key.to_owned(), format!("true ? {taken} : {}", choices.pick(&keys)))
        });
        let shuffled = choices.shuffled(&entries);
        let answers = |entries: &[(String, String)]| {
            let tree = document(entries).interpolate(&Scope::new()).ok()?.tree().to_value();
            Some(keys.map(|key| tree.get(key).map(|value| (value.ty(), value.is_sensitive()))))
        };
        prop_assert_eq!(answers(&entries), answers(&shuffled), "{:?}", shuffled);
    }

    #[test]
    fn a_document_gives_the_same_in_any_order_and_keeps_it(picks in choices(200)) {
        let mut choices = Choices::new(picks);
        let scopes = stages(&late_values(&mut choices), true);
        let entries = choices.entries("");
        let shuffled = choices.shuffled(&entries);
        let tree = |entries: &[(String, String)], stage: usize| {
            document(entries).interpolate(&scopes[stage]).ok().map(|done| done.tree().to_value())
        };
        let [early, late] = [0, 1].map(|stage| tree(&shuffled, stage));
        for (stage, other) in [&early, &late].into_iter().enumerate() {
            let typed = |tree: Option<Value>| tree.map(|tree| (tree.ty(), tree));
            prop_assert_eq!(typed(tree(&entries, stage)), typed(other.clone()), "{:?}", shuffled);
        }
        if let (Some(early), Some(late)) = (early, late) {
            prop_assert!(refines(&early, &late), "{shuffled:?}\nwas {early}\nis {late}");
        }
    }
}

#[cfg(feature = "terraform")]
mod modules {
    use hil_eval::terraform::Module;

    use super::*;

    /// The module in `files`: first with the inputs as unknown variables, then with their values.
    fn stages(
        files: &[(&str, String)],
        inputs: &[(&str, Value)],
    ) -> ([Module; 2], impl Sized + use<>) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("child")).unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let modules = [false, true].map(|is_late| {
            let mut module = Module::open(folder.path()).unwrap();
            for (name, value) in inputs {
                let value = if is_late { value.clone() } else { Value::unknown() };
                module.set_variable(name, value).unwrap();
            }
            module
        });
        (modules, folder)
    }

    const TYPED_VARIABLES: &str = r#"
        variable "s" { type = string }
        variable "s2" { type = string }
        variable "n" { type = number }
        variable "b" { type = bool }
        variable "l" { type = list(string) }
        variable "t" { type = set(string) }
        variable "m" { type = map(string) }
    "#;

    proptest! {
        #![proptest_config(config(300))]

        #[test]
        fn a_known_result_does_not_change_when_variables_are_given(picks in choices(200)) {
            let mut choices = Choices::new(picks);
            let inputs = late_values(&mut choices);
            let entries = choices.entries("local.");
            let lines = choices.shuffled(&entries).into_iter();
            let locals: String = lines.map(|(key, code)| format!("{key} = {code}\n")).collect();
            let [count, keys, value] = ['N', 'T', 'S'].map(|sort| choices.typed(sort, 1));
            let root = format!(
                "{TYPED_VARIABLES}\nlocals {{\n{locals}}}
                resource \"r\" \"x\" {{\ncount = {count}\na = {value}\n}}
                module \"c\" {{\nsource = \"./child\"\nfor_each = {keys}\nv = [each.key, {value}]\n}}"
            );
            let child = "variable \"v\" { type = set(string) }\noutput \"o\" { value = sort(var.v) }";
            let files = [("main.tf", root), ("child/main.tf", child.into())];
            let (modules, _folder) = stages(&files, &inputs);
            let locals = entries.iter().map(|(key, _)| format!("local.{key}"));
            for text in locals.chain(["r.x[*].a", "merge(r.x[0], {}).a", "module.c"].map(String::from)) {
                let expression = Expression::parse(&text).unwrap();
                let ask = |module: &Module| module.evaluate(&expression, &Scope::new());
                if let [Ok(early), Ok(late)] = modules.each_ref().map(ask) {
                    prop_assert!(refines(&early, &late), "{}\n{text}\nwas {early}\nis {late}", files[0].1);
                }
            }
        }

        #[test]
        fn a_caught_failure_lasts_when_variables_are_given(picks in choices(60)) {
            let mut choices = Choices::new(picks);
            let inputs = choices.shaped_inputs();
            let (local, argument) = (choices.conversion(&[]), choices.fill("[@U, @V]", Choices::operand));
            let ty = choices.pick(&["list(any)", "set(any)", "list(map(any))", "list(object({a = any}))"]);
            let root = format!(
                "variable \"u\" {{}}\nvariable \"w\" {{}}\nlocals {{ a = {local} }}
                module \"c\" {{\nsource = \"./child\"\nv = {argument}\n}}"
            );
            let child = format!("variable \"v\" {{ type = {ty} }}\noutput \"o\" {{ value = var.v }}");
            let files = [("main.tf", root), ("child/main.tf", child)];
            let (modules, _folder) = stages(&files, &inputs);
            for code in ["local.a", "module.c.o"] {
                let outcome = check_failure_lasts(code, |text, stage| {
                    modules[stage].evaluate(&Expression::parse(text)?, &Scope::new())
                });
                prop_assert!(outcome.is_ok(), "{}\n{files:?}\n{inputs:?}", outcome.unwrap_err());
            }
        }
    }
}
