//! A kept layout has the data of a plain render, and changes nothing that it need not.
#![cfg(all(feature = "yaml", feature = "toml"))]

use std::num::NonZeroUsize;

use hil_eval::{Format, Input, Options, Path, Project, ProjectBuilder, Reader};

use super::*;

const KEYS: [&str; 4] = ["a", "b", "c", "d"];
const MARKERS: [&str; 12] = [
    "$<1 + 1>",
    "$<var.text>",
    "$<var.lines>",
    "x $<var.lines> y",
    "$<var.list>",
    "$<var.map>",
    "$<var.empty>",
    "$<var.number>",
    "$<omit()>",
    "$<[]>",
    "$<later>",
    "$$<a>",
];
const SET: [&str; 12] = [
    "1",
    "x",
    "",
    "a, b]: #c",
    "it's\n two\n",
    "true",
    "[]",
    "{}",
    "[1, {a: [2]}]",
    "{a: 1, e: {b: x}}",
    "[{a: 1}, {b: 2}]",
    "{'x y': \"1,5\"}",
];

/// Writes a file with as many quirks of layout as its format has.
struct Author {
    choices: Choices,
    has_markers: bool,
    /// Each anchor so far, and whether it is on a map.
    anchors: Vec<(String, bool)>,
}

impl Author {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *self.choices.pick(options)
    }

    fn keys(&mut self) -> Vec<&'static str> {
        KEYS[self.pick(&[0, 0, 1])..].iter().copied().take(self.pick(&[1, 2, 3, 4])).collect()
    }

    fn scalar(&mut self, plain: &[&str]) -> String {
        match self.has_markers && self.pick(&[false, false, true]) {
            true => format!("\"{}\"", self.pick(&MARKERS)),
            false => self.pick(plain).into(),
        }
    }

    fn key(&mut self, key: &str) -> String {
        match self.pick(&[0, 0, 0, 0, 0, 0, 1, 2]) {
            1 => format!("\"{key}\""),
            2 if self.has_markers => format!("\"{key}$<var.text>\""),
            _ => key.into(),
        }
    }

    fn brackets(
        &mut self,
        [open, close]: [&str; 2],
        members: Vec<String>,
        margin: &str,
        comment: &str,
    ) -> String {
        let (break_, noted) = (format!("\n{margin}  "), format!("{comment}\n{margin}  "));
        let gap = self.pick(&["", " ", &break_, &noted]);
        let comma = if members.is_empty() { "" } else { self.pick(&["", "", ","]) };
        let between =
            self.pick(&[format!(",{gap}").as_str(), format!("{gap}, ").as_str()]).to_owned();
        format!("{open}{gap}{}{comma}{gap}{close}", members.join(&between))
    }

    fn json(&mut self, depth: usize, sort: usize) -> String {
        let (margin, comment) = ("  ".repeat(depth), self.pick(&[" // c, ]", " /* c\n, */"]));
        let value = |author: &mut Self| {
            let sort = author.pick(&[0, 0, 1, 2]);
            author.json(depth + 1, if depth < 2 { sort } else { 0 })
        };
        match sort {
            0 => self.scalar(&["1", "1.50", "null", r#""\u00e9""#, "[ ]", "{}"]),
            1 => {
                let items = self.keys().iter().map(|_| value(self)).collect();
                self.brackets(["[", "]"], items, &margin, comment)
            }
            _ => {
                let entry = |key: &&str| {
                    let key = format!("\"{}\"", self.key(key).trim_matches('"'));
                    key + self.pick(&[":", " : "]) + &value(self)
                };
                let entries = KEYS[..3].iter().map(entry).collect();
                self.brackets(["{", "}"], entries, &margin, comment)
            }
        }
    }

    fn toml_value(&mut self, depth: usize) -> String {
        match self.pick(&[0, 0, 0, 1, 2]) * usize::from(depth < 2) {
            0 => self.scalar(&[
                "0x10",
                "'v'",
                "1979-05-27",
                "\"\"\"\nl\n\"\"\"",
                "[]",
                "{}",
                "{ a.b = 1, c = 2, a.c = 3 }",
            ]),
            1 => {
                let items = self.keys().iter().map(|_| self.toml_value(depth + 1)).collect();
                self.brackets(["[", "]"], items, "", " # c, ]")
            }
            _ => {
                let entries = self
                    .keys()
                    .into_iter()
                    .map(|key| format!("{} = {}", self.key(key), self.toml_value(2)));
                format!("{{ {} }}", Vec::from_iter(entries).join(", "))
            }
        }
    }

    /// The lines of a table, and the sections inside it.
    fn toml(&mut self, path: &str, dotted: &str, depth: usize) -> (String, String) {
        let (mut lines, mut sections) = (String::new(), String::new());
        for key in self.keys() {
            let (path, end) = (format!("{path}{key}"), self.pick(&["\n", " # c\n", "\n\n# c\n"]));
            let inner = |author: &mut Self, dotted: &str| {
                author.toml(&format!("{path}."), dotted, depth + 1)
            };
            match self.pick(&[0, 0, 0, 1, 2, 3, 4]) * usize::from(depth < 2) {
                0 => lines += &format!("{dotted}{} = {}{end}", self.key(key), self.toml_value(0)),
                1 => {
                    let (own, below) = inner(self, &format!("{dotted}{key}."));
                    (lines, sections) = (lines + &own, sections + &below);
                }
                2 => {
                    let (own, below) = inner(self, "");
                    let own = format!("[{path}]{end}{own}");
                    sections +=
                        &if self.pick(&[true, true, false]) { own + &below } else { below + &own };
                }
                3 => sections += &format!("[{path}.a]{end}"),
                _ => {
                    for _ in self.keys() {
                        let (own, below) = inner(self, "");
                        sections += &format!("  [[{path}]]{end}{own}{below}");
                    }
                }
            }
        }
        (lines, sections)
    }

    fn dotenv(&mut self) -> String {
        let line = |_| {
            let start = [
                self.pick(&["", "export ", "# c\n"]),
                self.pick(&KEYS),
                self.pick(&["=", " = ", ": "]),
            ];
            start.concat()
                + &self.scalar(&["1", "two words", "'l\n$m'", "\"\"", r#""\$x""#])
                + self.pick(&["\n", " # c\n\n"])
        };
        (0..4).map(line).collect()
    }

    fn alias(&mut self, needs_map: bool) -> Option<String> {
        let fitting =
            Vec::from_iter(self.anchors.iter().filter(|(_, is_map)| *is_map || !needs_map));
        (!fitting.is_empty()).then(|| format!("*{} ", self.choices.pick(&fitting).0))
    }

    /// `content`, perhaps after an anchor or a tag.
    fn with_properties(
        &mut self,
        is_map: bool,
        content: impl FnOnce(&mut Self, bool) -> String,
    ) -> String {
        let (has_anchor, tag) =
            (self.pick(&[false, false, true]), self.pick(&["", "", "", "", "", " !t"]));
        let text = content(self, has_anchor || !tag.is_empty());
        let name = format!("n{}", self.anchors.len());
        self.anchors.extend(has_anchor.then(|| (name.clone(), is_map && tag.is_empty())));
        if has_anchor { format!(" &{name}{tag}{text}") } else { format!("{tag}{text}") }
    }

    fn flow(&mut self, depth: usize, margin: &str) -> String {
        let sort = self.pick(&[0, 0, 0, 1, 2, 3]) * usize::from(depth < 3);
        if sort == 3
            && let Some(alias) = self.alias(false)
        {
            return format!(" {alias}");
        }
        self.with_properties(sort == 2, |author, _| {
            let mut member = |key: &&str| match (sort, author.pick(&[0, 0, 0, 0, 0, 0, 1, 2])) {
                (1, 1) => format!("{key}: 1"),
                (1, _) => author.flow(depth + 1, margin),
                (_, 1) => key.to_string(),
                (_, 2)
                    if *key == "b"
                        && let Some(alias) = author.alias(true) =>
                {
                    format!("<<: {alias}")
                }
                _ => format!("{}:{}", author.key(key), author.flow(depth + 1, margin)),
            };
            let members =
                KEYS[..if matches!(sort, 1 | 2) { 3 } else { 0 }].iter().map(&mut member).collect();
            " ".to_owned()
                + &match sort {
                    1 => author.brackets(["[", "]"], members, margin, " # c"),
                    2 => author.brackets(["{", "}"], members, margin, " # c"),
                    _ => author.scalar(&["1", "yes", "'q'", "two words", "~", "[]", "{}"]),
                }
        })
    }

    /// What follows a `:` or a `-` in the column `margin`, with its line break.
    fn block(&mut self, depth: usize, margin: &str, is_item: bool) -> String {
        let deeper = margin.to_owned() + if is_item { "  " } else { self.pick(&["  ", "    "]) };
        let noted = format!("\n{margin}# c\n");
        let end = self.pick(&["\n", "\n", " # c\n", "\n\n", &noted]);
        match self.pick(&[0, 0, 1, 2, 3, 3, 4]) * usize::from(depth < 3) {
            0 => self.flow(depth, &deeper) + self.pick(&[end, end, "\n          # deep\n"]),
            1 => self.with_properties(false, |author, _| {
                author.pick(&["", " 1", &format!("\n{deeper}next\n{deeper}line")]).to_owned() + end
            }),
            2 => self.with_properties(false, |author, _| {
                let text = if author.has_markers { author.pick(&MARKERS) } else { "# text " };
                let (header, last) = (
                    author.pick(&["|", "|-", "|+ # c", ">", ">+"]),
                    author.pick(&["", "\n", " \n", &noted[1..]]),
                );
                format!(
                    " {header}\n{deeper}{text}\n{}{last}",
                    author.pick(&["", &format!("\n{deeper} more\n")])
                )
            }),
            sort => self.with_properties(sort == 3, |author, has_properties| {
                let is_level = sort == 4 && !is_item && author.pick(&[true, false]);
                let members =
                    author.members(depth + 1, if is_level { margin } else { &deeper }, sort == 3);
                match is_item && !has_properties && author.pick(&[true, true, false]) {
                    true => format!(" {}", members.trim_start()),
                    false => end.to_owned() + &members,
                }
            }),
        }
    }

    fn members(&mut self, depth: usize, margin: &str, is_map: bool) -> String {
        let keys = self.keys();
        let member = |key: &str| match (is_map, self.pick(&[0, 0, 0, 0, 0, 1, 2, 3, 4])) {
            (false, _) => format!("{margin}-{}", self.block(depth, margin, true)),
            (_, 1 | 2)
                if key == "b"
                    && let Some(alias) = self.alias(true) =>
            {
                format!("{margin}<<: {alias}\n")
            }
            (_, 3)
                if key == "b"
                    && let Some(both) = self.alias(true).zip(self.alias(true)) =>
            {
                format!("{margin}<<: [{}, {}]\n", both.0, both.1)
            }
            (_, 4) if key == "b" => {
                let inline = |author: &mut Self, _| {
                    format!("\n{}", author.members(3, &format!("{margin}  "), true))
                };
                format!("{margin}<<:{}", self.with_properties(true, inline))
            }
            (_, 4) if key == "d" => {
                format!("{margin}? d\n{margin}:{}", self.block(depth, margin, false))
            }
            _ => format!("{margin}{}:{}", self.key(key), self.block(depth, margin, false)),
        };
        keys.into_iter().map(member).collect()
    }

    fn file(&mut self, format: Format) -> String {
        let text = match format {
            Format::Json => "// head\n".to_owned() + &self.json(0, 2) + "\n",
            Format::Toml => <[String; 2]>::from(self.toml("", "", 0)).concat(),
            Format::Env => self.dotenv(),
            _ => {
                let first =
                    self.pick(&["", "# head\n", "--- # c\n", "%YAML 1.2\n---\n"]).to_owned()
                        + &self.members(0, "", true);
                self.anchors.clear();
                match self.pick(&[0, 0, 0, 1, 2]) {
                    0 => first,
                    1 => first + "---\n---\n" + &self.members(1, "", true) + "...\n",
                    _ => first + "--- " + &self.scalar(&["1", "{a: 1}"]) + "\n--- {b: 1}\n",
                }
            }
        };
        match self.pick(&[0, 0, 1, 2]) {
            0 => text,
            1 => text.replace('\n', "\r\n"),
            _ => text.strip_suffix('\n').unwrap_or(&text).into(),
        }
    }

    fn with_override(&mut self, builder: ProjectBuilder) -> ProjectBuilder {
        let steps = (0..self.pick(&[0, 0, 1, 1, 2]))
            .map(|_| self.pick(&[".a", ".b", ".c", ".d", ".e", "[0]", "[1]"]));
        let steps = String::from_iter(steps);
        let path: Path = format!("{}{steps}", self.pick(&["a", "b", "c", "e"])).parse().unwrap();
        match self.pick(&[true, false]) {
            true => builder.set_parsed("set", path, self.pick(&SET)),
            false => builder.unset("unset", path),
        }
    }
}

fn project(format: Format, text: &str) -> ProjectBuilder {
    let mut scope = Scope::new();
    let values = json!({
        "text": "a, b]: #c", "lines": "one\n  two\n", "empty": "", "number": "010",
        "list": [1, {"k": "x\ny"}], "map": {"a": [1], "e": {"f": 2}},
    });
    scope.insert("var", values).unwrap();
    scope.insert("later", Value::unknown()).unwrap();
    Project::builder(scope, Options::new()).layer(Input::text("c", text).format(format))
}

fn data(format: Format, text: &str) -> Result<Vec<Value>, String> {
    let documents =
        Reader::new().format(format).text("out", text).map_err(|error| error.to_string())?;
    Ok(documents.iter().map(|document| document.to_value()).collect())
}

fn formats() -> impl Strategy<Value = Format> {
    prop::sample::select(vec![
        Format::Yaml,
        Format::Yaml,
        Format::Yaml,
        Format::Json,
        Format::Toml,
        Format::Env,
    ])
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_file_without_markers_stays_byte_for_byte(format in formats(), picks in choices(400)) {
        let text = Author { choices: Choices::new(picks), has_markers: false, anchors: Vec::new() }.file(format);
        let (results, layout) = project(format, &text).render_with_layout(NonZeroUsize::MIN).expect(&text);
        prop_assert_eq!(layout.write(&results).unwrap(), text);
    }

    #[test]
    fn the_data_is_that_of_a_plain_render(format in formats(), picks in choices(400), changes in choices(24)) {
        let mut author = Author { choices: Choices::new(picks), has_markers: true, anchors: Vec::new() };
        let text = author.file(format);
        author.choices = Choices::new(changes);
        let builder = (0..author.pick(&[0, 1, 2, 4])).fold(project(format, &text), |it, _| author.with_override(it));
        let plain = builder.render(NonZeroUsize::MIN).and_then(|results| {
            results.iter().map(|done| done.config().to_text(format)).collect::<Result<Vec<_>, _>>()
        });
        let kept = builder.render_with_layout(NonZeroUsize::MIN).and_then(|(results, layout)| layout.write(&results));
        match (plain, kept) {
            (Ok(plain), Ok(kept)) => {
                let expected = data(format, &plain.join("---\n")).unwrap();
                prop_assert_eq!(data(format, &kept), Ok(expected), "\n{}\n=== became ===\n{}", text, kept);
            }
            (plain, kept) => prop_assert_eq!(plain.is_err(), kept.is_err(), "\n{}\n{:?}\n{:?}", text, plain, kept),
        }
    }
}
