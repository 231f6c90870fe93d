//! Reading and writing JSON, YAML, TOML and text through the library.

#![cfg(all(feature = "yaml", feature = "toml"))]

use hil_eval::{
    Document, ErrorKind, Expression, Format, Limit, Limits, Number, Options, RawConfig, Reader,
    Scope, Value,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

fn read(text: &str, format: Format) -> Document {
    Document::parse(text, format).unwrap_or_else(|error| panic!("{error}\nin\n{text}"))
}

fn converted(text: &str, from: Format, to: Format) -> String {
    read(text, from).to_text(to).unwrap()
}

fn raw_config(text: &str, format: Format) -> RawConfig {
    RawConfig::from_documents([read(text, format)], &Options::new()).unwrap()
}

/// Text made of the pieces that quoting, folding and typing depend on.
fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        " ",
        "  ",
        "\n",
        "\n",
        "\r",
        "\t",
        "a",
        "word",
        "no",
        "null",
        "~",
        "0",
        "12",
        ".",
        "e",
        "x",
        "-",
        "+",
        "_",
        ":",
        "#",
        "?",
        ",",
        "[",
        "}",
        "&",
        "*",
        "!",
        "|",
        ">",
        "%",
        "=",
        "<<",
        "'",
        "'''",
        "\"",
        "\"\"\"",
        "\\",
        "/",
        "---",
        "...",
        ".inf",
        "2031-03-09",
        "é",
        "😀",
        "\0",
        "\u{7F}",
        "\u{85}",
        "\u{A0}",
        "\u{2028}",
        "\u{FEFF}",
        "a line that is long enough for two of its kind to be folded",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..6).prop_map(|pieces| pieces.concat())
}

fn tree(has_null: bool) -> impl Strategy<Value = Value> {
    let number = (any::<i128>(), -60..20).prop_map(|(digits, exponent)| {
        Value::from(format!("{digits}e{exponent}").parse::<Number>().unwrap())
    });
    let leaf = prop_oneof![
        6 => awkward_text().prop_map(Value::from),
        1 => number,
        1 => any::<i8>().prop_map(|small| Value::from(i64::from(small))),
        1 => any::<bool>().prop_map(Value::from),
        1 => Just(if has_null { Value::NULL } else { Value::from("") }),
    ];
    leaf.prop_recursive(4, 24, 4, |member| {
        prop_oneof![
            1 => prop::collection::vec(member.clone(), 0..4).prop_map(Value::tuple),
            2 => prop::collection::vec((awkward_text(), member), 0..4).prop_map(Value::object),
        ]
    })
}

/// The same data in the same order, and the same text when it is written again.
fn assert_round_trip(value: Value, format: Format) {
    let original = Document::from(value);
    let text = original.to_text(format).unwrap();
    let again = read(&text, format);
    assert_eq!(again.to_text(Format::Json).unwrap(), original.to_text(Format::Json).unwrap());
    assert_eq!(again.to_text(format).unwrap(), text);
}

proptest! {
    #![proptest_config(Config {
        cases: 500,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn json_reads_back_as_written(value in tree(true)) {
        assert_round_trip(value, Format::Json);
    }

    #[test]
    fn yaml_reads_back_as_written(value in tree(true)) {
        assert_round_trip(value, Format::Yaml);
    }

    #[test]
    fn toml_reads_back_as_written(key in awkward_text(), one in tree(false), two in tree(false)) {
        assert_round_trip(Value::object([(key, one), ("other".into(), two)]), Format::Toml);
    }

    #[test]
    fn text_reads_back_as_written(text in awkward_text()) {
        assert_round_trip(text.trim_start_matches('\u{FEFF}').into(), Format::Text);
    }

    #[test]
    fn yamldecode_undoes_yamlencode(value in tree(true)) {
        // Terraform takes this key for a merge even in quotes.
        prop_assume!(!Document::from(value.clone()).to_text(Format::Json)?.contains(r#""<<":"#));
        let mut scope = Scope::new();
        scope.insert("value", &value)?;
        prop_assert_eq!(Expression::parse("yamldecode(yamlencode(value))")?.evaluate(&scope)?, value);
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_position(
        parts in prop::collection::vec(awkward_text(), 0..4),
        start in prop::sample::select(&["", "a: ", "a = ", "- |\n ", "[", "a: &a\n  "][..]),
    ) {
        let text = format!("{start}{}", parts.concat());
        for format in [Format::Json, Format::Yaml, Format::Toml] {
            match Reader::new().format(format).text("file", &text) {
                Ok(documents) => for document in documents {
                    let again = read(&document.to_text(format)?, format);
                    prop_assert_eq!(again.to_value(), document.to_value());
                },
                Err(error) => prop_assert!(error.to_string().starts_with("file:")),
            }
        }
    }
}

#[test]
fn strings_that_yaml_1_1_would_convert_are_quoted() {
    let typed = "no Y off ~ = << 010 0b11 0x_1F 1_000 1:30 1e3 .5 -.INF .NaN 2031-3-9";
    for text in typed.split(' ').chain(["2031-03-09 04:05:06 -5", "2031-03-09t04:05:06Z"]) {
        let written = Document::from(Value::from(text)).to_text(Format::Yaml).unwrap();
        assert_eq!(written, format!("\"{text}\"\n"));
    }
    for text in ["500m", "10.0.0.0/8", "--flag", "http://a/b#c", ".", "it's", "nope", "é"] {
        let written = Document::from(Value::from(text)).to_text(Format::Yaml).unwrap();
        assert_eq!(written, format!("{text}\n"));
    }
}

#[test]
fn untouched_scalars_keep_their_spelling() {
    let yaml = "on: yes\n404: 0644\n\"q\": 'it''s'\nempty:\nlist:\n  - ~\n  - 0x1F\n  - +.INF\n  - 2031-03-09\n";
    assert_eq!(converted(yaml, Format::Yaml, Format::Yaml), yaml);
    let toml = "z = 1_000\na = 'C:\\dir'\nat = 2031-03-09 04:05:06Z\nf = 1.0\nb = 0b11\n";
    assert_eq!(converted(toml, Format::Toml, Format::Toml), toml);
    assert_eq!(
        converted(toml, Format::Toml, Format::Yaml),
        "z: 1000\na: C:\\dir\nat: \"2031-03-09 04:05:06Z\"\nf: 1.0\nb: 3\n"
    );
}

#[test]
fn merged_entries_stand_at_the_merge_key_and_never_override() {
    let text = "- &a {x: 1, k: 1}\n- &b {x: 2, z: 2}\n- {first: 0, <<: [*a, *b], k: 3, '<<': 4}\n";
    assert!(
        converted(text, Format::Yaml, Format::Yaml)
            .ends_with("- first: 0\n  x: 1\n  z: 2\n  k: 3\n  '<<': 4\n")
    );
}

#[test]
fn standard_tags_and_aliases_of_keys_are_read() {
    let text =
        "a: !!str 12\nb: !!int '12'\nc: ! 12\n&k 0x10: !!float 1\nd: *k\ne: !!seq [!!null '']\n";
    assert_eq!(
        json!(read(text, Format::Yaml)),
        json!({"a": "12", "b": 12, "c": "12", "0x10": 1, "d": 16, "e": [null]})
    );
}

#[test]
fn toml_keys_keep_the_order_of_their_first_use() {
    let text = "[z.inner]\nk = 1\n[m]\nb = 1\na = 2\n[z]\nlate = 1\n";
    assert_eq!(
        converted(text, Format::Toml, Format::Toml),
        "[z]\ninner.k = 1\nlate = 1\n\n[m]\nb = 1\na = 2\n"
    );
}

#[test]
fn a_fault_inside_a_string_is_placed_in_the_file() {
    let cases = [
        (Format::Yaml, "a: one\n  two $<lost>\n"),
        (Format::Yaml, "a: 'it''s é\n\n  $<lost>'\n"),
        (Format::Yaml, "a: \"\\t\\\"\\u00e9\\x41\\U0001F600\\_\\\n  \\ $<lost>\"\n"),
        (Format::Yaml, "a: |\n  \"quoted\\n\"\n\n    $<lost>\n"),
        (Format::Yaml, "'a | b': &x !!str >- # c | d\r\n\r\n  | one\r\n  two $<lost>\r\nb: 1\r\n"),
        (Format::Yaml, "- # note\n  |2\n    'x' $<lost>"),
        (Format::Yaml, "a: |\n  first\nb: |\n  $<1 +\n    lost>\n"),
        (Format::Yaml, "a: &x [\"\\n$<lost>\"]\nb: *x\n"),
        (Format::Yaml, "a: &x {k: $<lost>}\nb: {<<: *x}\n"),
        (Format::Yaml, "\u{FEFF}é$<lost>: 1\n"),
        (Format::Toml, "a = \"\\\\ \\u00e9 \\e $<lost>\"\n"),
        (Format::Toml, "a = 'C:\\new $<lost>'\n"),
        (Format::Toml, "a = \"\"\"\r\none \\\r\n   \"two\" $<lost>\"\"\"\r\n"),
        (Format::Toml, "a = '''\n''\\n $<lost>'''\n"),
        (Format::Toml, "[t]\n\"\\t$<lost>\" = 1\n"),
        (Format::Json, r#"{"a": "\ud83d\ude00\/\b\n$<lost>"}"#),
        (Format::Text, "\"one\\n\"\r\n  $<lost>\n"),
    ];
    for (format, text) in cases {
        let error = raw_config(text, format).interpolate(&Scope::new()).unwrap_err();
        let decoded = text.trim_start_matches('\u{FEFF}');
        for fault in error.diagnostics() {
            assert_eq!(&decoded[fault.location().unwrap().span().range()], "lost", "in {text:?}");
        }
    }
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let samples = [
        ("a.JSON", "{\n\"k\": \"é😀\\nb\\n\"\n}\n"),
        ("a.Yml", "k: |\n  é😀\n  b\n"),
        ("a.TOML", "k = \"\"\"\né😀\nb\n\"\"\"\n"),
    ];
    for (name, clean) in samples {
        let windows = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
        let wide = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
        for bytes in [windows.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
        {
            let documents = Reader::new().stream(name, bytes.as_slice()).unwrap();
            assert_eq!(json!(documents), json!([{"k": "é😀\nb\n"}]), "{name}: {bytes:?}");
        }
    }
}

#[test]
fn what_cannot_be_read_names_the_cause_and_the_place() {
    let cases: &[(&str, &[u8], &str, &str)] = &[
        ("a.yaml", b"\xEF\xBB\xBFa: caf\xE9\n", "1:7", "save it as UTF-8"),
        ("a.yaml", b"\xFF\xFEa\0\n\0\x3D\xD8b\0", "2:1", "neither UTF-8"),
        ("a.yaml", b"\xFF\xFEa\0b", "1:2", "neither UTF-8"),
        ("a.yaml", b"a:\n\tb: 1\n", "2:1", "no tab"),
        ("a.yaml", b"a: !!seq aGk=\n", "1:10", "tag is not supported"),
        ("a.yaml", b"a: !!int {x}\n", "1:10", "`!!map`"),
        ("a.yaml", b"a: !!int 1.5\n", "1:10", "not a valid `!!int`"),
        ("a.yaml", b"a: .nan\n", "1:4", "NaN"),
        ("a.tmpl", b"a\0$\0{\0", "1:2", "UTF-16"),
        ("a.yaml", b"a: {{ x }}\n", "1:5", "a key must be text"),
        ("a.yaml", b"a: &x 1\n---\nb: *x\n", "3:4", "no anchor"),
        ("a.yaml", b"a: &x [*x]\n", "1:8", "inside the value"),
        ("a.yaml", b"a: {<<: 1}\n", "1:5", "`<<` merges a map"),
        ("a.yaml", b"<<: {}\n<<: {}\n", "2:1", "[*one, *two]"),
        ("a.yaml", b"1: a\n'1': b\n", "2:1", "first defined, at a.yaml:1:1"),
        ("a.yaml", b"a:\n\xC2\xA0\xC2\xA0b: 1\n", "2:1", "no-break space"),
        ("a.yaml", b"a:\n  b:\xC2\xA01\n", "2:3", "no-break space"),
        ("a.yaml", b"a: [${x}]\n", "1:6", "in quotes"),
        ("a.yaml", b"a: 1\n=======\nb: 2\n", "2:1", "merge conflict"),
        ("a.toml", b"[t]\nk = 1\n[u]\nk = 2\n'k' = 3\n", "5:1", "first defined, at a.toml:4:1"),
        ("a.toml", b"[[t]]\n[t.a]\n[t.a]\n", "3:4", "first defined, at a.toml:2:4"),
        ("a.toml", b"t = [{k = 1, k = 2}]\n", "1:14", "first defined, at a.toml:1:7"),
        ("a.toml", b"a = ${x}\n", "1:6", "in quotes"),
        ("a.toml", b"a = -nan\n", "1:5", "NaN"),
        ("a.toml", b"a = \"C:\\dir\"\n", "1:9", "backslash"),
        ("a.json", b"```json\n{}\n```\n", "1:1", "Markdown fence"),
        ("a.json", "{“a”: 1}".as_bytes(), "1:2", "curly quotes"),
        ("a.json", b"{\"a\": NaN}", "1:7", "no NaN"),
        ("a.json", b"{\"a\": $<x>}", "1:7", "in quotes"),
    ];
    for (name, bytes, place, cause) in cases {
        let message = Reader::new().stream(name, *bytes).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{name}:{place}:")), "{place}: {message}");
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn malformed_text_is_never_quoted() {
    let error = Reader::new().stream("a.yaml", &b"key: hunter2\xE9\n"[..]).unwrap_err();
    assert!(!error.to_string().contains("hunter2"), "{error}");
}

#[test]
fn data_in_utf_32_or_in_utf_16_without_a_mark_is_refused() {
    let samples =
        [("a.json", "1"), ("a.yaml", "# c\nk: 1"), ("a.toml", "# c\nk = 1"), ("a.hcl", "k = 1")];
    for (name, text) in samples {
        let marked = format!("\u{FEFF}{text}");
        let encoded: [Vec<u8>; 6] = [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
            marked.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            marked.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        ];
        for bytes in encoded {
            assert!(Reader::new().stream(name, bytes.as_slice()).is_err(), "{name}: {bytes:?}");
        }
    }
}

#[test]
fn toml_is_limited_by_its_weight_and_not_by_its_size() {
    let dotted = format!("{}z = 1\n", "a.".repeat(40)).repeat(50_000);
    let error = Reader::new().text("a.toml", &dotted).unwrap_err();
    assert_eq!(error.kind().code(), "limit");
    assert!(error.diagnostics()[0].location().unwrap().line() > 40_000, "{error}");

    let quoted = format!("a = '{}'", "a.".repeat(dotted.len() / 2));
    assert_eq!(Reader::new().text("a.toml", &quoted).unwrap().len(), 1);
}

#[test]
fn toml_with_an_error_is_refused_at_any_depth_or_length() {
    let deep = |gap| {
        let open = format!("{{{}a ={gap}", "a.".repeat(78));
        format!("a = {}1{}\na = 1", open.repeat(79), "}".repeat(79))
    };
    let cases = [
        (deep(" "), "nesting limit"),
        (deep("\n"), "nesting limit"),
        (format!("k = 1\nk = [{}]", "1, ".repeat(5000)), "first defined, at a.toml:1:1"),
    ];
    for (text, cause) in cases {
        let message = Reader::new().text("a.toml", &text).unwrap_err().to_string();
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn what_cannot_be_written_names_its_key() {
    let nested = |leaf: Value| Value::object([("a", Value::tuple([Value::object([("b", leaf)])]))]);
    let cases = [
        (Value::NULL, Format::Toml),
        (Value::unknown(), Format::Toml),
        (Value::unknown(), Format::Yaml),
        (Value::unknown(), Format::Json),
    ];
    for (leaf, format) in cases {
        let error = Document::from(nested(leaf)).to_text(format).unwrap_err();
        assert_eq!(error.diagnostics()[0].key().unwrap().to_string(), "a[0].b");
    }
}

#[test]
fn aliases_count_as_if_they_were_written_out() {
    let mut limits = Limits::default();
    (limits.nesting, limits.bytes, limits.bytes_per_input_byte) = (4, 500, 0);
    let outcome = |text: &str| {
        Reader::new().options(&hil_eval::Options::new().limits(limits)).text("a.yaml", text)
    };
    let limit = |text: &str| outcome(text).unwrap_err().kind().clone();

    assert!(outcome("a: &a [[1]]\nb: [*a]\n").is_ok());
    assert_eq!(limit("a: &a [[1]]\nb: [[*a]]\n"), ErrorKind::Limit(Limit::Nesting(4)));
    assert!(
        outcome("a: &a {}\nb: &b {<<: *a}\nc: &c {<<: *b}\nd: &d {<<: *c}\ne: {<<: *d}").is_ok()
    );

    let document = format!("---\n- &a {}\n- *a\n", "x".repeat(300));
    assert!(outcome(&document).is_ok());
    assert_eq!(limit(&document.repeat(2)), ErrorKind::Limit(Limit::Bytes(500)));
}

#[test]
fn deep_files_fit_a_small_stack() {
    let checks = || {
        let deepest = (0..250).fold(Value::from("a\nb"), |inner, level| match level % 3 {
            1 => Value::tuple([inner]),
            _ => Value::object([("k", inner)]),
        });
        assert_round_trip(deepest.clone(), Format::Yaml);
        let twice = (0..250).fold(deepest, |inner, _| Value::object([("k", inner)]));
        for format in [Format::Yaml, Format::Toml] {
            assert!(Document::from(twice.clone()).to_text(format).unwrap().contains('b'));
        }

        let dotted = format!("{{{} = ", ["k"; 79].join("."));
        let too_deep = [
            (Format::Yaml, "[".repeat(100_000)),
            (Format::Yaml, "- ".repeat(100_000)),
            (Format::Toml, format!("a = {}", "[".repeat(100_000))),
            (Format::Toml, format!("{} = 1", "k.".repeat(100_000) + "k")),
            (Format::Toml, format!("a = {}1{}", dotted.repeat(79), "}".repeat(79))),
        ];
        for (format, text) in too_deep {
            let error = Document::parse(&text, format).unwrap_err();
            assert!(error.to_string().contains("nesting limit"), "{error}");
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(checks).unwrap().join().unwrap();
}

#[test]
fn output_stays_in_proportion_to_the_data() {
    let tables = Value::object((0..500).map(|n| (format!("t{n}"), Value::object([("k", 1)]))));
    let long_key = Value::object([("k".repeat(5000), tables)]);
    let short_lines =
        (0..200).fold(Value::from("a\n".repeat(5000)), |inner, _| Value::tuple([inner]));
    let longest_key = Value::object([("k".repeat(2000), Value::tuple([1]))]);
    for (value, format) in
        [(long_key, Format::Toml), (short_lines, Format::Yaml), (longest_key, Format::Yaml)]
    {
        assert!(Document::from(value.clone()).to_text(format).unwrap().len() < 20_000);
        assert_round_trip(value, format);
    }
}
