//! Base64, gzip, URL escapes, character sets and CSV.
//!
//! A string is always UTF-8, so a function that decodes to other bytes fails.

mod charset;
mod csv;
mod gzip;
mod url;

use std::borrow::Cow;

use base64::Engine as _;
use base64::engine::general_purpose::{GeneralPurpose, PAD};

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Quoted, Type, Value};
use charset::Charset;

/// Terraform ignores the unused bits of the last character.
pub(super) const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

pub(super) fn functions() -> Vec<Function> {
    vec![
        of_text("base64encode", |args| to_base64(args, args.string(0).as_bytes()))
            .summary("Writes a string's UTF-8 bytes in Base64.")
            .example(r#"base64encode("web")"#, r#""d2Vi""#),
        of_text("base64decode", |args| to_text(args, from_base64(args)?))
            .summary("Reads Base64 that holds UTF-8 text.")
            .example(r#"base64decode("d2Vi")"#, r#""web""#),
        of_text("base64gzip", |args| to_base64(args, &gzip::compress(args)?))
            .summary("Compresses a string with gzip, and writes the result in Base64.")
            .example(r#"base64gunzip(base64gzip("web"))"#, r#""web""#),
        of_text("base64gunzip", |args| to_text(args, gzip::expand(args, &from_base64(args)?)?))
            .summary("Reads Base64 that holds text compressed with gzip.")
            .example(r#"base64gunzip("H4sIAAAAAAACAytPTQIAUTjJFQMAAAA=")"#, r#""web""#),
        of_text("textencodebase64", encode_text)
            .summary(
                "Encodes a string in a character set, by its IANA name, and writes that in Base64.",
            )
            .example(r#"textencodebase64("añ", "UTF-16LE")"#, r#""YQDxAA==""#)
            .param(Param::string("encoding")),
        of_text("textdecodebase64", decode_text)
            .summary("Reads Base64 that holds text in a character set, by its IANA name.")
            .example(r#"textdecodebase64("YfE=", "ISO-8859-1")"#, r#""añ""#)
            .param(Param::string("encoding")),
        of_text("urlencode", url::encode)
            .summary("Escapes a string for use in a URL's query.")
            .example(r#"urlencode("a b&c")"#, r#""a+b%26c""#),
        of_text("urldecode", |args| to_text(args, url::decode(args)?))
            .summary("Undoes the escapes of a URL's query.")
            .example(r#"urldecode("a+b%26c")"#, r#""a b&c""#),
        of_text("csvdecode", csv::decode)
            .summary("Reads CSV with a header line, as a list of objects.")
            .example(
                r#"csvdecode("name,port\nweb,80")"#,
                r#"tolist([{name = "web", port = "80"}])"#,
            )
            .returns(Type::Dynamic),
    ]
}

fn of_text(name: &str, body: fn(&Arguments<'_>) -> Result<Value>) -> Function {
    let pay_first = move |args: &Arguments<'_>| {
        args.spend_steps(args.string(0).len() as u64 / 16)?;
        body(args)
    };
    Function::new(name, pay_first).param(Param::string("text")).returns(Type::String)
}

fn to_base64(args: &Arguments<'_>, bytes: &[u8]) -> Result<Value> {
    args.check_bytes(bytes.len() as u64 / 3 * 4)?;
    Ok(BASE64.encode(bytes).into())
}

/// The bytes that the first argument stands for. It may be broken into lines.
pub(super) fn from_base64(args: &Arguments<'_>) -> Result<Vec<u8>> {
    let text = args.string(0);
    let is_broken = text.contains('\n') || text.contains('\r');
    let joined: Cow<'_, str> =
        if is_broken { text.replace(['\r', '\n'], "").into() } else { text.into() };
    BASE64.decode(&*joined).map_err(|_| {
        args.invalid(0, "it is not valid Base64")
            .with_help("expected letters, digits, `+` and `/`, padded with `=` to a multiple of 4")
    })
}

/// Bytes decoded from the first argument, as a string.
pub(super) fn to_text(args: &Arguments<'_>, bytes: Vec<u8>) -> Result<Value> {
    let text = String::from_utf8(bytes);
    Ok(text.map_err(|_| args.invalid(0, "the bytes that it holds are not UTF-8 text"))?.into())
}

fn charset(args: &Arguments<'_>) -> Result<Charset> {
    // No character set more than triples the length, in either direction.
    args.check_bytes(3 * args.string(0).len() as u64)?;
    args.spend_steps(args.string(0).len() as u64 / 2)?;
    Charset::named(args.string(1)).ok_or_else(|| {
        args.invalid(1, "it is not the IANA name of a supported character set")
            .with_detail(Quoted(args.string(1)))
            .with_help("some that are: UTF-8, UTF-16LE, ISO-8859-1, windows-1252, Shift_JIS")
    })
}

fn encode_text(args: &Arguments<'_>) -> Result<Value> {
    let bytes = charset(args)?.encode(args.string(0));
    to_base64(
        args,
        &bytes.ok_or_else(|| args.invalid(0, "the encoding lacks one of its characters"))?,
    )
}

fn decode_text(args: &Arguments<'_>) -> Result<Value> {
    let text = charset(args)?.decode(&from_base64(args)?);
    Ok(text.ok_or_else(|| args.invalid(0, "its bytes are not valid in the encoding"))?.into())
}
