//! Reading messages, and answering them in order.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value as Json, json};

use super::protocol::{Params, Position, file_of};
use super::workspace::{Buffer, Spot, Workspace};
use super::{completion, features};
use crate::error::Diagnostic;
use crate::project::ProjectBuilder;

/// Edits that follow each other more closely are checked together.
const BURST: Duration = Duration::from_millis(3);
/// How often the disk is looked at while nothing is asked.
const POLL: Duration = Duration::from_millis(500);
/// The messages that are read ahead.
const BACKLOG: usize = 256;

/// Speaks the Language Server Protocol until `input` closes or the client says `exit`. It gives
/// the status to end the process with: a failure for an `exit` with no `shutdown` before it.
///
/// The layers of `project` are one config, and its values and permissions apply to every file.
/// `reword` puts the caller's own words into a diagnostic, as [`Diagnostic::reworded`] does.
pub fn serve(
    project: ProjectBuilder,
    input: impl BufRead + Send + 'static,
    output: impl Write,
    reword: impl Fn(&Diagnostic) -> Diagnostic,
) -> io::Result<ExitCode> {
    let mut server = Server {
        workspace: Workspace::new(project),
        output,
        reword: &reword,
        stage: Stage::Starting,
        published: BTreeMap::new(),
    };
    let messages = read_ahead(input);
    loop {
        let is_due = server.stage == Stage::Running && server.workspace.is_stale;
        match messages.recv_timeout(if is_due { BURST } else { POLL }) {
            Ok(Message::Request(request)) => server.answer(request)?,
            Ok(Message::Notification(it)) if it.method == "exit" => {
                return Ok(u8::from(server.stage != Stage::Ending).into());
            }
            Ok(Message::Notification(notification)) => server.take(notification),
            Ok(Message::Response(_)) => {}
            Err(RecvTimeoutError::Timeout) if is_due => server.publish()?,
            Err(RecvTimeoutError::Timeout) => server.workspace.refresh(false),
            Err(RecvTimeoutError::Disconnected) => {
                return server.publish().map(|()| ExitCode::SUCCESS);
            }
        }
    }
}

fn read_ahead(mut input: impl BufRead + Send + 'static) -> mpsc::Receiver<Message> {
    let (sender, receiver) = mpsc::sync_channel(BACKLOG);
    std::thread::spawn(move || {
        loop {
            match Message::read(&mut input) {
                Ok(Some(message)) => {
                    if sender.send(message).is_err() {
                        break;
                    }
                }
                // What is no message has no id to answer to.
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {}
                _ => break,
            }
        }
    });
    receiver
}

#[derive(PartialEq)]
enum Stage {
    Starting,
    Running,
    Ending,
}

struct Server<'r, W> {
    workspace: Workspace,
    output: W,
    reword: &'r dyn Fn(&Diagnostic) -> Diagnostic,
    stage: Stage,
    /// What the client was last told of each file, with the URI that it was told under.
    published: BTreeMap<PathBuf, Json>,
}

type Refusal = (ErrorCode, &'static str);

impl<W: Write> Server<'_, W> {
    fn answer(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let outcome = match (&self.stage, method.as_str()) {
            (Stage::Starting, "initialize") => {
                self.stage = Stage::Running;
                Ok(capabilities())
            }
            (Stage::Starting, _) => {
                Err((ErrorCode::ServerNotInitialized, "`initialize` must come first"))
            }
            (Stage::Ending, _) => Err((ErrorCode::InvalidRequest, "the server is shutting down")),
            (_, "initialize") => {
                Err((ErrorCode::InvalidRequest, "the server is initialised already"))
            }
            (_, "shutdown") => {
                self.publish()?;
                self.stage = Stage::Ending;
                Ok(Json::Null)
            }
            (_, method) => {
                self.workspace.refresh(false);
                self.publish()?;
                self.feature(method, params)
            }
        };
        let response = match outcome {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message.into()),
        };
        Message::Response(response).write(&mut self.output)
    }

    fn feature(&self, method: &str, params: Json) -> Result<Json, Refusal> {
        const INVALID: Refusal = (ErrorCode::InvalidParams, "the parameters do not fit the method");
        let name = method.strip_prefix("textDocument/").unwrap_or_default();
        let answer: fn(&Spot<'_>, &Params) -> Option<Json> = match name {
            "hover" => |spot, _| features::hover(spot),
            "inlayHint" => |spot, params| features::hints(spot, params.range?),
            "definition" => |spot, _| features::definition(spot),
            "references" => |spot, params| {
                features::references(
                    spot,
                    params.context.as_ref().is_some_and(|it| it.include_declaration),
                )
            },
            "completion" => |spot, _| completion::completion(spot),
            "signatureHelp" => |spot, _| completion::signature_help(spot),
            _ => return Err((ErrorCode::MethodNotFound, "there is no such method")),
        };
        // serde's own words could quote a text.
        let params: Params = serde_json::from_value(params).map_err(|_| INVALID)?;
        let position = if name == "inlayHint" {
            params.range.map(|_| Position::default())
        } else {
            params.position
        };
        let (position, file) = (position.ok_or(INVALID)?, file_of(&params.text_document.uri));
        Ok(file
            .and_then(|file| answer(&Spot::new(&self.workspace, &file, position)?, &params))
            .unwrap_or_default())
    }

    fn take(&mut self, Notification { method, params }: Notification) {
        if matches!(method.as_str(), "textDocument/didSave" | "workspace/didChangeWatchedFiles") {
            // A template or a manifest may have changed, which no record is kept of.
            return self.workspace.refresh(true);
        }
        let (Stage::Running, Ok(params)) = (&self.stage, serde_json::from_value::<Params>(params))
        else {
            return;
        };
        let (document, changes) = (params.text_document, params.content_changes);
        let Some(file) = file_of(&document.uri) else { return };
        let text = match (method.as_str(), document.text, self.workspace.buffers.get(&file)) {
            ("textDocument/didOpen", Some(text), _) => Some(text),
            ("textDocument/didChange", _, Some(buffer)) => {
                let mut text = buffer.text.to_string();
                changes.into_iter().for_each(|change| change.apply_to(&mut text));
                Some(text)
            }
            ("textDocument/didClose", ..) => None,
            _ => return,
        };
        // The client waits for the diagnostics of each new text, even if they are the same.
        self.published
            .get_mut(&file)
            .into_iter()
            .for_each(|last| last["version"] = json!("outdated"));
        self.workspace.set(
            file,
            text.map(|text| Buffer {
                uri: document.uri,
                version: document.version,
                text: text.into(),
            }),
        );
    }

    /// Sends the diagnostics of each file for which they have changed.
    fn publish(&mut self) -> io::Result<()> {
        if self.stage != Stage::Running || !std::mem::take(&mut self.workspace.is_stale) {
            return Ok(());
        }
        self.workspace.settle();
        let (mut earlier, mut news) = (std::mem::take(&mut self.published), Vec::new());
        for (file, diagnostics) in features::diagnostics(&self.workspace, self.reword) {
            let mut params =
                json!({"uri": self.workspace.uri_of(&file), "diagnostics": diagnostics});
            if let Some(version) =
                self.workspace.buffers.get(&file).and_then(|buffer| buffer.version)
            {
                params["version"] = version.into();
            }
            news.extend((earlier.remove(&file).as_ref() != Some(&params)).then(|| params.clone()));
            self.published.insert(file, params);
        }
        news.extend(
            earlier.into_values().map(|last| json!({"uri": last["uri"], "diagnostics": []})),
        );
        news.into_iter().try_for_each(|params| {
            Message::Notification(Notification::new(
                "textDocument/publishDiagnostics".into(),
                params,
            ))
            .write(&mut self.output)
        })
    }
}

fn capabilities() -> Json {
    const INCREMENTAL: u8 = 2;
    json!({
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": true, "change": INCREMENTAL, "save": true},
            "hoverProvider": true,
            "inlayHintProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "completionProvider": {"triggerCharacters": ["."]},
            "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        },
        "serverInfo": {"name": "hil-eval", "version": env!("CARGO_PKG_VERSION")},
    })
}
