//! The language server, driven over stdio.
#![cfg(all(feature = "cli", feature = "lsp", feature = "functions"))]

#[path = "support/client.rs"]
mod client;

use std::fs;

use client::{Client, position_of};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

const MAIN: &str = r#"variable "env" { default = "dev" }
variable "db" { type = object({ host = string, port = number }) }
variable "token" {
  default   = "hunter2"
  sensitive = true
}
locals {
  name  = "shop-${upper(var.env)}"
  sizes = [for n in [1, 2, 3] : n * 10 if n != 2]
  login = "ada:${var.token}"
  pin   = sensitive("hun${"ter"}3")
}
resource "x_host" "web" {
  for_each = { a = { gb = 1 }, b = { gb = 2 } }
  label    = "${local.name}-${each.key}"
  peer     = x_host.other.id
  dynamic "disk" {
    for_each = [each.value.gb]
    content { gb = disk.value * 8 }
  }
}
resource "x_host" "other" {}
module "net" {
  source = "./net"
  zones  = local.sizes
}
output "first" { value = [module.net.first, var.db.host, local.login, local.pin] }
output "key" {
  value     = "hunter${2 + 2}"
  sensitive = true
}
"#;
const NET: &str = "variable \"zones\" {}\noutput \"first\" { value = var.zones[0] }\n";
const BASE: &str = "workers: 2\ndb:\n  host: db-${var.env}\n  password: hunter5\n  url: ${.host}:${db.password}\nmore: ${include(\"more.toml\")}\n";
const PROD: &str = "workers: ${workers * 4}\ndb:\n  pool: ${workers + more.extra}\n";
const LAYERS: [&str; 10] = [
    "-f",
    "base.yaml",
    "-f",
    "prod.yaml",
    "--var",
    "env=prod",
    "--sensitive",
    "db.password",
    "--allow-read",
    ".",
];

struct Editor {
    client: Client,
    _folder: TempDir,
}

impl Editor {
    fn new(arguments: &[&str], open: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("é a%b").tempdir().unwrap();
        fs::create_dir(folder.path().join("net")).unwrap();
        for (file, text) in [
            ("main.tf", MAIN),
            ("net/main.tf", NET),
            ("base.yaml", BASE),
            ("prod.yaml", PROD),
            ("more.toml", "extra = 1\n"),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let mut editor = Self { client: Client::start(folder.path(), arguments), _folder: folder };
        open.iter().for_each(|file| editor.client.open(file, &editor.on_disk(file)));
        editor
    }

    fn on_disk(&self, file: &str) -> String {
        fs::read_to_string(self.client.folder.join(file)).unwrap()
    }

    fn at(&mut self, feature: &str, file: &str, part: &str) -> Json {
        self.client.ask(feature, file, position_of(&self.on_disk(file), part))
    }

    fn hover(&mut self, file: &str, part: &str) -> String {
        let contents = &self.at("hover", file, part)["contents"];
        assert_eq!(contents["kind"], "plaintext", "{part}");
        contents["value"].as_str().unwrap().into()
    }

    /// Each as `file:line`, counted from 1.
    fn places(&mut self, feature: &str, file: &str, part: &str) -> Vec<String> {
        let (found, folder) = (self.at(feature, file, part), self.client.uri(""));
        let spelt = |it: &Json| {
            format!(
                "{}:{}",
                it["uri"].as_str().unwrap().strip_prefix(&folder).unwrap(),
                it["range"]["start"]["line"].as_u64().unwrap() + 1
            )
        };
        found.as_array().unwrap().iter().map(spelt).collect()
    }

    fn hints(&mut self, file: &str) -> Vec<String> {
        let spelt = |it: &Json| {
            format!(
                "{} {}",
                it["position"]["line"].as_u64().unwrap() + 1,
                it["label"].as_str().unwrap()
            )
        };
        self.client.ask("inlayHint", file, (0, 0)).as_array().unwrap().iter().map(spelt).collect()
    }

    fn diagnostics(&mut self, file: &str) -> Vec<Json> {
        self.client.ask("hover", file, (0, 0));
        self.client.diagnostics[&self.client.uri(file)].as_array().unwrap().clone()
    }

    /// Replaces `old` with `new`, in which `|` is the cursor, and asks there.
    fn typing(&mut self, feature: &str, file: &str, old: &str, new: &str) -> Json {
        let text = self.on_disk(file).replacen(old, new, 1);
        self.client.change(file, json!({"text": text.replace('|', "")}));
        self.client.ask(feature, file, position_of(&text, "|"))
    }

    fn completions(&mut self, file: &str, old: &str, new: &str) -> Vec<String> {
        let items = self.typing("completion", file, old, new);
        items
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["label"].as_str().unwrap().into())
            .collect()
    }
}

#[test]
fn diagnostics_follow_the_unsaved_text_and_go_when_it_is_closed() {
    let mut editor = Editor::new(&[], &["main.tf"]);
    assert_eq!(editor.diagnostics("main.tf"), [] as [Json; 0]);
    editor.client.change("main.tf", json!({"text": MAIN.replace("local.sizes", "local.sises").replace("n * 10", "n * * 10").replace("x_host.other.id", "var.evn")}));
    let found = editor.diagnostics("main.tf");
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (&it["code"], &it["range"]["start"]["line"]))),
        [(&json!("syntax"), &json!(8)), (&json!("undefined"), &json!(15))]
    );
    assert!(found[1]["message"].as_str().unwrap().contains("did you mean `env`?"));
    assert_eq!(editor.hover("main.tf", "each.ke").lines().next(), Some(r#"["a"]: "a""#));
    editor.client.notify(
        "textDocument/didClose",
        json!({"textDocument": {"uri": editor.client.uri("main.tf")}}),
    );
    assert_eq!(editor.diagnostics("main.tf"), [] as [Json; 0]);
}

#[test]
fn a_hover_in_a_module_shows_each_instance_and_round() {
    let mut editor = Editor::new(&[], &["main.tf"]);
    let mut hover = |part| editor.hover("main.tf", part);
    assert_eq!(hover("(var.en"), "\"dev\"\nType: string");
    assert_eq!(hover("  nam"), "\"shop-DEV\"\nType: string");
    assert!(hover("${upp").starts_with("\"DEV\"\nType: string\n\nupper(text: string) -> string\n"));
    assert_eq!(hover("n *"), "[0]: 10\nType: number\n\n[2]: 30\nType: number");
    assert_eq!(
        hover("labe"),
        "[\"a\"]: \"shop-DEV-a\"\nType: string\n\n[\"b\"]: \"shop-DEV-b\"\nType: string"
    );
    assert_eq!(
        hover("disk.value *"),
        "[\"a\"][0]: 8\nType: number\n\n[\"b\"][0]: 16\nType: number"
    );
    assert_eq!(hover("other.i"), "(known after apply)\nIt waits for: x_host.other.id");
    assert_eq!(hover("var.db.ho"), "(known after apply)\nType: string\nIt waits for: var.db.host");
    assert_eq!(hover("net.fir"), "10\nType: number");
    for secret in ["\"tok", "= \"hunter2", "{var.tok", "logi", "${\"te", "{2 +", "output \"ke"] {
        assert!(hover(secret).starts_with("(sensitive value)"), "{secret}");
    }
}

#[test]
fn a_hover_in_layers_shows_what_a_key_overrode() {
    let mut editor = Editor::new(&LAYERS, &["base.yaml", "prod.yaml"]);
    let overriding =
        "8\nType: number\n\nIt comes from prod.yaml:1:10\nIt overrides base.yaml:1:10: 2";
    assert_eq!(
        [editor.hover("prod.yaml", "work"), editor.hover("base.yaml", "work")],
        [overriding; 2]
    );
    assert_eq!(editor.hover("prod.yaml", "${work"), "2\nType: number");
    assert_eq!(editor.hover("base.yaml", "${.ho"), "\"db-prod\"\nType: string");
    assert_eq!(
        [editor.hover("base.yaml", "hunt"), editor.hover("base.yaml", "  ur")],
        ["(sensitive value)"; 2]
    );
}

#[test]
fn each_computed_line_has_a_hint() {
    let mut editor = Editor::new(&LAYERS, &["base.yaml", "prod.yaml", "main.tf"]);
    assert_eq!(editor.hints("base.yaml"), ["3 = \"db-prod\"", "5 = (sensitive value)"]);
    assert_eq!(editor.hints("prod.yaml"), ["1 = 8", "3 = 9"]);
    let hints = editor.hints("main.tf");
    assert_eq!(hints[..2], ["8 = \"shop-PROD\"", "9 = [ 10, 30 ]"]);
    assert!(
        ["15 = \"shop-PROD-a\" | \"shop-PROD-b\"", "19 = 8 | 16", "29 = (sensitive value)"]
            .iter()
            .all(|it| hints.contains(&it.to_string())),
        "{hints:?}"
    );
}

#[test]
fn definitions_and_references_cross_modules() {
    let mut editor = Editor::new(&[], &["main.tf", "net/main.tf"]);
    for (part, place) in [
        ("(var.en", "main.tf:1"),
        ("local.siz", "main.tf:9"),
        ("other.i", "main.tf:22"),
        ("net.fir", "net/main.tf:2"),
        ("  zon", "net/main.tf:1"),
        ("./ne", "net/main.tf:1"),
    ] {
        assert_eq!(editor.places("definition", "main.tf", part), [place], "{part}");
    }
    assert_eq!(editor.places("references", "main.tf", "  nam"), ["main.tf:15"]);
    assert_eq!(
        editor.places("references", "net/main.tf", "\"zon"),
        ["main.tf:25", "net/main.tf:2"]
    );
    assert_eq!(editor.places("references", "net/main.tf", "\"fir"), ["main.tf:27"]);
}

#[test]
fn definitions_and_references_cross_layers_and_includes() {
    let mut editor = Editor::new(&LAYERS, &["base.yaml", "prod.yaml", "more.toml"]);
    assert_eq!(
        editor.places("definition", "prod.yaml", "pool: ${work"),
        ["prod.yaml:1", "base.yaml:1"]
    );
    assert_eq!(editor.places("definition", "prod.yaml", "workers: ${work"), ["base.yaml:1"]);
    assert_eq!(editor.places("definition", "prod.yaml", "more.ex"), ["more.toml:1"]);
    assert_eq!(editor.places("definition", "base.yaml", "${.ho"), ["base.yaml:3"]);
    assert_eq!(editor.places("references", "more.toml", "ext"), ["prod.yaml:3"]);
    for file in ["base.yaml", "prod.yaml"] {
        assert_eq!(editor.places("references", file, "work"), ["prod.yaml:1", "prod.yaml:3"]);
        assert_eq!(editor.places("references", file, "\nd"), ["base.yaml:5"; 2]);
    }
}

#[test]
fn completion_works_in_text_that_does_not_parse() {
    let mut editor = Editor::new(&LAYERS, &["main.tf", "prod.yaml"]);
    let mut in_module = |old, new| editor.completions("main.tf", old, new);
    assert_eq!(in_module("${upper(var.env)}\"", "${upper(var.|"), ["db", "env", "token"]);
    assert_eq!(in_module("\"ada:${var.token}\"", "local.n|"), ["login", "name", "pin", "sizes"]);
    assert_eq!(in_module("x_host.other.id", "each.value.|"), ["gb"]);
    assert_eq!(in_module("x_host.other.id", "var.db.|"), ["host", "port"]);
    assert_eq!(in_module("x_host.other.id", "module.net.|"), ["first"]);
    let first_names = in_module("disk.value * 8", "|");
    assert!(
        ["disk", "each", "local", "x_host", "upper"]
            .iter()
            .all(|it| first_names.contains(&it.to_string())),
        "{first_names:?}"
    );
    let mut in_layers = |new| editor.completions("prod.yaml", "${workers + more.extra}", new);
    assert_eq!(in_layers("${var.|"), ["env"]);
    assert_eq!(in_layers("'${more.|"), ["extra"]);
    assert_eq!(
        [in_layers("\"${db.|"), in_layers("$<.|")],
        [["host", "password", "pool", "url"]; 2]
    );
    assert_eq!(in_layers("see db.|"), [""; 0]);
}

#[test]
fn signature_help_counts_the_arguments() {
    let mut editor = Editor::new(&[], &["main.tf", "prod.yaml"]);
    for (file, old, new) in [
        ("main.tf", "x_host.other.id", "substr(join(\",\", [1, 2]),\n 1, |"),
        ("prod.yaml", "* 4}", "+ substr(\"a,(\", [1, 2], |"),
    ] {
        let help = editor.typing("signatureHelp", file, old, new);
        assert!(help["signatures"][0]["label"].as_str().unwrap().starts_with("substr("));
        assert_eq!(help["activeParameter"], 2);
    }
}

#[test]
fn a_change_on_disk_is_picked_up() {
    let mut editor = Editor::new(&LAYERS[..4], &["main.tf", "prod.yaml"]);
    assert!(editor.hover("main.tf", "(var.en").starts_with("\"dev\""));
    let folder = editor.client.folder.clone();
    fs::write(folder.join("terraform.tfvars"), "env = \"test\"").unwrap();
    fs::write(folder.join("base.yaml"), "workers: 10").unwrap();
    assert!(editor.hover("main.tf", "(var.en").starts_with("\"test\""));
    assert!(editor.hover("prod.yaml", "work").starts_with("40"));
    // Nothing is asked, and the diagnostics still come.
    fs::write(folder.join("net/main.tf"), "variable \"zones\" {}").unwrap();
    while editor.client.diagnostics[&editor.client.uri("main.tf")] == json!([]) {
        editor.client.receive();
    }
    assert_eq!(editor.diagnostics("main.tf")[0]["range"]["start"]["line"], 26);
}

#[test]
fn a_variable_file_belongs_to_the_module_of_its_folder() {
    let mut editor = Editor::new(&[], &[]);
    fs::write(
        editor.client.folder.join("prod.tfvars"),
        "env = \"prod\"\ntoken = \"hunter6\"\ndb = 1\n",
    )
    .unwrap();
    editor.client.open("prod.tfvars", &editor.on_disk("prod.tfvars"));
    assert_eq!(editor.diagnostics("prod.tfvars")[0]["range"]["start"]["line"], 2);
    assert_eq!(editor.hover("prod.tfvars", "hunt"), "(sensitive value)");
    assert_eq!(editor.places("definition", "prod.tfvars", "tok"), ["main.tf:3"]);
}

#[test]
fn positions_count_utf16_units_in_any_file() {
    let mut editor = Editor::new(&[], &[]);
    let text = "\u{FEFF}é😀: ${nope}\r\nn: 1\r\nb: 😀${n}\r\n";
    editor.client.open("new é.yaml", text);
    let range = json!({"start": {"line": 0, "character": 8}, "end": {"line": 0, "character": 12}});
    assert_eq!(editor.diagnostics("new é.yaml")[0]["range"], range);
    assert_eq!(editor.client.ask("hover", "new é.yaml", (2, 7))["range"]["start"]["character"], 7);
    editor.client.change("new é.yaml", json!({"range": range, "text": "n"}));
    assert_eq!(editor.diagnostics("new é.yaml"), [] as [Json; 0]);
    assert_eq!(
        editor.client.ask("inlayHint", "new é.yaml", (0, 0))[1]["position"],
        json!({"line": 2, "character": 9})
    );
}

#[test]
fn opening_a_file_grants_nothing() {
    let text = "a: ${env.SEEN}\nb: ${file(\"more.toml\")}\n";
    for (arguments, hints) in [(&[][..], 0), (&["--allow-env", "--allow-read", "."], 2)] {
        let mut editor = Editor::new(arguments, &[]);
        editor.client.open("a.yaml", text);
        assert_eq!(editor.hints("a.yaml").len(), hints);
    }
}

#[test]
fn bad_requests_get_their_answers_and_the_server_goes_on() {
    let mut editor = Editor::new(&["--max-steps", "100000"], &["main.tf"]);
    let client = &mut editor.client;
    client.send(&["{not json".into()]);
    client.notify("textDocument/didChange", json!(7));
    assert_eq!(client.request("nope", json!({}))["error"]["code"], -32601);
    assert_eq!(
        client.request("textDocument/hover", json!({"position": "here"}))["error"]["code"],
        -32602
    );
    assert_eq!(
        [client.ask("hover", "main.tf", (9999, 0)), client.ask("hover", "base.yaml", (0, 0))],
        [Json::Null, Json::Null]
    );
    client.open("a.yaml", "a: '${[for a in range(999) : [for b in range(999) : a * b]]}'\n");
    assert!(client.ask("hover", "a.yaml", (0, 0)).to_string().contains("step limit"));
    client.change("a.yaml", json!({"text": "a: ${range(999)}"}));
    assert!(
        client.ask("hover", "a.yaml", (0, 0))["contents"]["value"]
            .as_str()
            .is_some_and(|it| it.len() < 2100 && it.contains('…'))
    );
    assert_eq!(client.request("shutdown", Json::Null)["result"], Json::Null);
    client.notify("exit", Json::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn a_burst_of_edits_is_not_checked_edit_by_edit() {
    let mut editor = Editor::new(&[], &["main.tf"]);
    editor.client.await_diagnostics();
    let edits =
        Vec::from_iter((0..200).map(|n| {
            editor.client.edit("main.tf", json!({"text": format!("locals {{ a{n} = 1 }}")}))
        }));
    editor.client.send(&edits);
    editor.client.await_diagnostics();
    // A busy machine may pause the server's reader, which then looks like the end of a burst.
    assert!(editor.client.publications < 50, "{}", editor.client.publications);
    assert!(editor.diagnostics("main.tf")[0]["message"].as_str().unwrap().contains("a199"));
}

#[test]
fn random_edits_and_requests_crash_nothing_and_show_no_secret() {
    const PIECES: [&str; 18] = [
        "",
        "",
        "${",
        "}",
        "\"",
        "(",
        ")",
        "[",
        ".",
        "\n",
        "\r\n",
        "😀",
        " ",
        "var.",
        "local.login",
        "${db}",
        "{",
        "<<E\n",
    ];
    const FEATURES: [&str; 6] =
        ["hover", "inlayHint", "definition", "references", "completion", "signatureHelp"];
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let mut editor = Editor::new(&LAYERS, &["main.tf", "base.yaml", "prod.yaml"]);
    editor.client.transcript = Some(String::new());
    for _ in 0..std::env::var("PROPTEST_CASES").map_or(150, |text| text.parse().unwrap()) {
        let (file, text) = [("main.tf", MAIN), ("base.yaml", BASE), ("prod.yaml", PROD)][below(3)];
        let lines = Vec::from_iter(text.lines());
        // An edit that takes the mark off a secret rightly shows it.
        let line = std::iter::repeat_with(|| below(lines.len()))
            .find(|at| !["sensitive", "hunter", "db:"].iter().any(|word| lines[*at].contains(word)))
            .unwrap();
        let [start, end] =
            [0; 2].map(|_| json!({"line": line, "character": 1 + below(lines[line].len() + 2)}));
        editor.client.change(
            file,
            json!({"range": {"start": start, "end": end}, "text": PIECES[below(PIECES.len())]}),
        );
        for _ in 0..6 {
            let line = if below(2) == 0 { line } else { below(lines.len() + 2) };
            editor.client.ask(FEATURES[below(FEATURES.len())], file, (line, below(45)));
        }
        editor.client.change(file, json!({"text": text}));
    }
    let transcript = editor.client.transcript.take().unwrap();
    assert!(transcript.contains("(sensitive value)"));
    assert_eq!(
        transcript.find("hunter").map(|at| &transcript[at.saturating_sub(300)..at + 10]),
        None
    );
}

#[test]
fn no_hover_shows_a_file_of_values_or_a_part_of_a_secret_that_fails() {
    let mut editor = Editor::new(&["--var-file", "values.yaml"], &[]);
    for (file, text, part) in [
        ("values.yaml", "token: hunter7\n", "hunt"),
        ("a.yaml", "a: ${sensitive(\"${lower(\"hunter8\")}${nope}\")}\n", "lowe"),
        ("net/b.tf", "locals { a = sensitive(\"${lower(\"hunter9\")}${local.no}\") }\n", "lowe"),
    ] {
        fs::write(editor.client.folder.join(file), text).unwrap();
        editor.client.open(file, text);
        let answer = editor.client.ask("hover", file, position_of(text, part));
        assert!(!answer.to_string().contains("hunter"), "{file}: {answer}");
    }
}
