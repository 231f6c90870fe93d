//! Layers give the same result whether a part of them is written out or computed.

use hil_eval::{Document, Format, Options, staged};

use super::*;

/// A file, and the same file with markers in place of some values and keys.
struct Twins {
    plain: String,
    computed: String,
}

impl Choices {
    /// A value in YAML's flow style. What a marker stands for goes into `given`.
    fn twins(&mut self, depth: u32, is_lowest: bool, given: &mut Vec<String>) -> Twins {
        let marker = |given: &mut Vec<String>, text: &str| {
            given.push(format!("g{}: {text}", given.len()));
            format!("'${{given.g{}}}'", given.len() - 1)
        };
        if depth == 0 || depth < 3 && *self.pick(&[true, false, false]) {
            let plain = self.pick(&["1", "1.10", "0o17", "x", "yes", "null", "[2.0]"]).to_string();
            let is_computed = *self.pick(&[false, true]);
            return Twins {
                computed: if is_computed { marker(given, &plain) } else { plain.clone() },
                plain,
            };
        }
        let (mut plain, mut computed) = (Vec::new(), Vec::new());
        for key in *self.pick(&[&["a"][..], &["b", "a"], &["c", "a", "b"], &["b", "c"], &[]]) {
            let value = self.twins(depth - 1, is_lowest, given);
            let name = if *self.pick(&[false, false, true]) {
                format!("'${{keys.{key}}}'")
            } else {
                key.to_string()
            };
            plain.push(format!("{key}: {}", value.plain));
            computed.push(format!("{name}: {}", value.computed));
        }
        let [plain, computed] =
            [plain, computed].map(|entries| format!("{{{}}}", entries.join(", ")));
        // In a later layer a marker replaces a map, where a written map merges with it.
        let is_computed = is_lowest && depth < 3 && *self.pick(&[false, true]);
        Twins { computed: if is_computed { marker(given, &plain) } else { computed }, plain }
    }
}

fn yaml(text: &str) -> Document {
    Document::parse(text, Format::Yaml).unwrap()
}

/// The result as YAML, or else as sorted data, with each secret hidden.
fn result(raw: &RawConfig, scope: &Scope) -> (String, String) {
    let config = raw.interpolate(scope).unwrap().config().redacted();
    (config.to_text(Format::Yaml).unwrap(), config.to_value().to_string())
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn a_computed_part_merges_as_a_written_one_does(picks in choices(300)) {
        let (mut choices, mut given) = (Choices::new(picks), Vec::new());
        let layers = [true, false, false].map(|is_lowest| choices.twins(3, is_lowest, &mut given));
        let read = *choices.pick(&["a", "a.b", "b.a.c", "a.a"]);
        let last = format!("z: ${{try(m.{read}, 0)}}\nn: ${{try(keys(m.{read}), 0)}}");
        let mark = choices.pick(&[None, None, Some("m.a.b"), Some("m.*.a"), Some("m.b")]);
        let options = mark.iter().fold(Options::new(), |it, path| it.sensitive(path.parse().unwrap()));
        let config = |side: fn(&Twins) -> &String| {
            let texts = layers.iter().map(|layer| format!("m: {}", side(layer))).chain([last.clone()]);
            RawConfig::from_documents(texts.map(|text| yaml(&text)), &options).unwrap()
        };
        let (plain, computed) = (config(|it| &it.plain), config(|it| &it.computed));
        let late = format!("given: {{{}}}", given.join(", "));
        let shown = (layers.each_ref().map(|layer| &layer.computed), &late, &last, mark);

        let keys = Scope::from_serialize(json!({"keys": {"a": "a", "b": "b", "c": "c"}})).unwrap();
        let mut scope = keys.clone();
        scope.insert_all(yaml(&late).to_value()).unwrap();
        let expected = result(&plain, &Scope::new());
        prop_assert_eq!(&result(&computed, &scope), &expected, "{:?}", shown);
        let restored = serde_json::from_value(json!(computed)).unwrap();
        prop_assert_eq!(&result(&restored, &scope).1, &expected.1, "stored {:?}", shown);

        let mut early = keys;
        early.insert("given", Value::unknown()).unwrap();
        if mark.is_none() && let Ok(staged) = staged::residual(&computed, &early, &options) {
            let text = staged.to_text(Format::Yaml).unwrap();
            let staged = RawConfig::from_documents([yaml(&text)], &options).unwrap();
            prop_assert_eq!(&result(&staged, &scope).1, &expected.1, "{}{:?}", text, shown);
        }
    }
}
