//! An editor, as far as the tests and the benchmark of the language server need one.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value as Json, json};

pub struct Client {
    pub server: Child,
    pub folder: PathBuf,
    output: BufReader<ChildStdout>,
    last_id: u64,
    pub version: u64,
    /// The latest of each file, by its URI.
    pub diagnostics: HashMap<String, Json>,
    pub publications: usize,
    /// All that the server has said, if that is kept.
    pub transcript: Option<String>,
}

impl Client {
    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hil-eval"));
        command.arg("lsp").args(arguments).current_dir(folder).env("SEEN", "in-the-process");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, folder) =
            (BufReader::new(server.stdout.take().unwrap()), folder.canonicalize().unwrap());
        let mut client = Self {
            server,
            folder,
            output,
            last_id: 0,
            version: 0,
            diagnostics: HashMap::new(),
            publications: 0,
            transcript: None,
        };
        assert_eq!(
            client.request("initialize", json!({"capabilities": {}}))["result"]["capabilities"]["hoverProvider"],
            true
        );
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, file: &str) -> String {
        let escaped = |byte: u8| {
            if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
                char::from(byte).into()
            } else {
                format!("%{byte:02X}")
            }
        };
        format!(
            "file://{}",
            String::from_iter(self.folder.join(file).to_str().unwrap().bytes().map(escaped))
        )
    }

    pub fn send(&mut self, bodies: &[String]) {
        let text = String::from_iter(
            bodies.iter().map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())),
        );
        self.server.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Json) {
        self.send(&[json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()]);
    }

    pub fn receive(&mut self) -> Json {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.output.read_line(&mut head).unwrap() > 0, "the server has ended");
        }
        let mut body = vec![0; head.trim().rsplit(' ').next().unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        self.transcript
            .iter_mut()
            .for_each(|all| all.push_str(std::str::from_utf8(&body).unwrap()));
        let message: Json = serde_json::from_slice(&body).unwrap();
        if let Some(uri) = message["params"]["uri"].as_str() {
            self.diagnostics.insert(uri.into(), message["params"]["diagnostics"].clone());
            self.publications += 1;
        }
        message
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Json) -> Json {
        self.last_id += 1;
        let id = self.last_id;
        self.send(&[
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
        ]);
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).unwrap()
    }

    pub fn open(&mut self, file: &str, text: &str) {
        self.version += 1;
        self.notify("textDocument/didOpen", json!({"textDocument": {"uri": self.uri(file), "languageId": "", "version": self.version, "text": text}}));
    }

    /// The message for one entry of `contentChanges`.
    pub fn edit(&mut self, file: &str, change: Json) -> String {
        self.version += 1;
        let params = json!({"textDocument": {"uri": self.uri(file), "version": self.version}, "contentChanges": [change]});
        json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params}).to_string()
    }

    pub fn change(&mut self, file: &str, change: Json) {
        let message = self.edit(file, change);
        self.send(&[message]);
    }

    /// Waits for the diagnostics of the latest text.
    pub fn await_diagnostics(&mut self) {
        while self.receive()["params"]["version"] != self.version {}
    }

    /// The result of a request about one place.
    pub fn ask(&mut self, feature: &str, file: &str, (line, character): (usize, usize)) -> Json {
        let whole =
            json!({"start": {"line": 0, "character": 0}, "end": {"line": 99_999, "character": 0}});
        let params = json!({"textDocument": {"uri": self.uri(file)}, "position": {"line": line, "character": character}, "range": whole, "context": {"includeDeclaration": false}});
        let response = self.request(&format!("textDocument/{feature}"), params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.stdin.take();
        _ = std::io::copy(&mut self.output, &mut std::io::sink());
        _ = self.server.wait();
    }
}

/// The line and the UTF-16 column of the last character of `part` in `text`.
pub fn position_of(text: &str, part: &str) -> (usize, usize) {
    let before = &text[..text.find(part).unwrap_or_else(|| panic!("no {part}")) + part.len()];
    (before.matches('\n').count(), before.rsplit('\n').next().unwrap().encode_utf16().count() - 1)
}
