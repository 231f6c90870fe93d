//! Functions that read files, inside the folders that the host allows.

mod access;
mod glob;

use std::io;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::template;
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};
pub(super) use access::read;
use access::with_home;

pub(super) fn functions() -> Vec<Function> {
    vec![
        from_home("file", |args| Ok(read_text(args)?.into()))
            .summary("Reads a file of UTF-8 text.")
            .example(r#"file("examples/files/hello.txt")"#, r#""Hello\n""#),
        from_home("filebase64", filebase64)
            .summary("Reads any file, and gives its bytes in Base64.")
            .example(r#"filebase64("examples/files/hello.txt")"#, r#""SGVsbG8K""#),
        from_home("fileexists", fileexists)
            .summary("Tells whether there is a file at a path; a folder there is an error.")
            .example(r#"fileexists("examples/files/missing.txt")"#, "false")
            .returns(Type::Bool),
        of_path("fileset", glob::fileset)
            .summary("Lists the files under a folder that match a pattern of `*`, `**`, `?`, `[a-z]` and `{a,b}`.")
            .example(r#"fileset("examples/files", "*.txt")"#, r#"toset(["hello.txt"])"#)
            .param(Param::string("pattern"))
            .returns(Type::set(Type::String)),
        template::declare("templatefile", "path", |args| {
            with_home(args, || template::render(args, &read_text(args)?, access::given_path(args)))
        })
        .summary("Renders a file as a template that sees only the given variables.")
        .example(
            r#"templatefile("examples/files/greeting.tftpl", {name = "Ada"})"#,
            r#""Hello, Ada!\n""#,
        ),
        of_path("abspath", abspath)
            .summary("Makes a path absolute; for a relative one, some folder must be allowed to be read.")
            .example(r#"abspath("/srv/www/../logs")"#, r#""/srv/logs""#),
        from_home("pathexpand", |args| Ok(access::expanded_path(args)?.as_ref().into()))
            .summary("Replaces a leading `~` with the home folder, if the environment may be read.")
            .example(r#"pathexpand("/etc/hosts")"#, r#""/etc/hosts""#),
    ]
}

fn of_path(
    name: &str,
    body: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
) -> Function {
    Function::new(name, body).param(Param::string("path")).returns(Type::String)
}

/// A function whose path may start with `~`.
pub(super) fn from_home(
    name: &str,
    body: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
) -> Function {
    of_path(name, move |args| with_home(args, || body(args)))
}

fn read_text(args: &Arguments<'_>) -> Result<String> {
    String::from_utf8(read(args)?).map_err(|_| {
        args.invalid(0, "the file is not UTF-8")
            .with_detail(access::given_path(args))
            .with_help("`filebase64` and the file hashes read any bytes")
    })
}

fn filebase64(args: &Arguments<'_>) -> Result<Value> {
    let bytes = read(args)?;
    args.check_bytes(bytes.len() as u64 / 3 * 4)?;
    Ok(STANDARD.encode(bytes).into())
}

fn fileexists(args: &Arguments<'_>) -> Result<Value> {
    match access::at_given_path(args, |folder, path| {
        crate::eval::file_size(folder.metadata(path)?)
    })? {
        Ok(_) => Ok(true.into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false.into()),
        Err(error) => Err(access::unreadable(args, &error)),
    }
}

fn abspath(args: &Arguments<'_>) -> Result<Value> {
    let path = access::absolute(args, args.string(0))?;
    let text = path.to_str().ok_or_else(|| args.fail("the folder's name is not UTF-8"))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/").into())
}
