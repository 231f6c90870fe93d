//! String functions.
//!
//! Lengths and offsets count grapheme clusters, as Terraform's do, and never bytes.

use std::convert::Infallible;

use super::graphemes;
use crate::error::{Error, Result};
use crate::eval::{Arguments, Function, Param};
use crate::value::{Extent, Text, Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        of_text("upper", |text| recased(text, str::make_ascii_uppercase, capital))
            .summary("Converts letters to upper case.")
            .example(r#"upper("straße")"#, r#""STRAßE""#),
        of_text("lower", |text| recased(text, str::make_ascii_lowercase, small))
            .summary("Converts letters to lower case.")
            .example(r#"lower("WEB-1")"#, r#""web-1""#),
        of_text("title", |text| title(text).into())
            .summary("Capitalises the first letter of each word.")
            .example(r#"title("eu-west zone")"#, r#""Eu-West Zone""#),
        of_text("strrev", |text| reverse(text).into())
            .summary("Reverses the characters of a string.")
            .example(r#"strrev("abc")"#, r#""cba""#),
        of_text("chomp", |text| text.trim_end_matches(['\r', '\n']).into())
            .summary("Removes the line breaks at the end of a string.")
            .example(r#"chomp("line\r\n")"#, r#""line""#),
        of_text("trimspace", |text| text.trim().into())
            .summary("Removes white space from both ends of a string.")
            .example(r#"trimspace("  a b\n")"#, r#""a b""#),
        Function::new("trim", trim)
            .summary("Removes any of the given characters from both ends of a string.")
            .example(r#"trim("?!a!b!", "!?")"#, r#""a!b""#)
            .param(Param::string("text"))
            .param(Param::string("characters"))
            .returns(Type::String),
        of_two("trimprefix", "prefix", |text, start| {
            text.strip_prefix(start).unwrap_or(text).into()
        })
        .summary("Removes a prefix from a string, if it is there.")
        .example(r#"trimprefix("v1.2", "v")"#, r#""1.2""#),
        of_two("trimsuffix", "suffix", |text, end| text.strip_suffix(end).unwrap_or(text).into())
            .summary("Removes a suffix from a string, if it is there.")
            .example(r#"trimsuffix("main.tf", ".tf")"#, r#""main""#),
        of_two("startswith", "prefix", |text, prefix| text.starts_with(prefix).into())
            .summary("Tells whether a string starts with a prefix.")
            .example(r#"startswith("arn:aws", "arn:")"#, "true")
            .returns(Type::Bool)
            .when_unknown(unknown_starts_with),
        of_two("endswith", "suffix", |text, suffix| text.ends_with(suffix).into())
            .summary("Tells whether a string ends with a suffix.")
            .example(r#"endswith("main.tf", ".tf")"#, "true")
            .returns(Type::Bool),
        of_two("strcontains", "part", |text, part| text.contains(part).into())
            .summary("Tells whether a string has another inside it.")
            .example(r#"strcontains("platform", "at")"#, "true")
            .returns(Type::Bool),
        Function::new("substr", substring)
            .summary("Takes characters from `offset` (from the end if negative); length -1 is all.")
            .example(r#"substr("terrarium", -4, 2)"#, r#""ri""#)
            .param(Param::string("text"))
            .param(Param::number("offset"))
            .param(Param::number("length"))
            .returns(Type::String),
        Function::new("indent", indent)
            .summary("Puts spaces before each line but the first.")
            .example(r#"indent(2, "a:\nb")"#, r#""a:\n  b""#)
            .param(Param::number("spaces"))
            .param(Param::string("text"))
            .returns(Type::String),
        Function::new("replace", replace)
            .summary("Replaces each occurrence of a string, or each match of a `/pattern/`.")
            .example(r#"replace("a.b.c", ".", "-")"#, r#""a-b-c""#)
            .param(Param::string("text"))
            .param(Param::string("search"))
            .param(Param::string("replacement"))
            .returns(Type::String),
        Function::new("join", join)
            .summary("Joins the strings of one or more lists with a separator.")
            .example(r#"join("-", ["a", "b"])"#, r#""a-b""#)
            .param(Param::string("separator"))
            .param(Param::new("list", Type::list(Type::String)).only_iterated())
            .variadic(Param::new("lists", Type::list(Type::String)).only_iterated())
            .returns(Type::String),
        Function::new("split", split)
            .summary("Splits a string at each separator; an empty one splits between characters.")
            .example(r#"split(",", "a,b")"#, r#"tolist(["a", "b"])"#)
            .param(Param::string("separator"))
            .param(Param::string("text"))
            .returns(Type::list(Type::String)),
    ]
}

fn of_text(name: &str, body: fn(&str) -> Value) -> Function {
    Function::new(name, move |args| Ok(body(args.string(0))))
        .param(Param::string("text"))
        .returns(Type::String)
}

fn of_two(name: &str, second: &str, body: fn(&str, &str) -> Value) -> Function {
    Function::new(name, move |args| Ok(body(args.string(0), args.string(1))))
        .param(Param::string("text"))
        .param(Param::string(second))
        .returns(Type::String)
}

fn recased(text: &str, ascii: fn(&mut str), other: fn(char) -> char) -> Value {
    let Ok(recased) = Text::build(|out| {
        if text.is_ascii() {
            out.push_str(text);
            ascii(out);
        } else {
            out.extend(text.chars().map(other));
        }
        Ok::<_, Infallible>(())
    });
    Value::String(recased)
}

/// One character gives one, as in Terraform, so `ß` stays.
fn capital(letter: char) -> char {
    let shifted = |by| char::from_u32(u32::from(letter) + by).unwrap_or(letter);
    let mut capitals = letter.to_uppercase();
    match (letter, capitals.next(), capitals.next()) {
        (_, Some(only), None) => only,
        // Greek vowels with an iota below have a one-character capital beside the longer one.
        ('ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ', ..) => shifted(8),
        ('ᾳ' | 'ῃ' | 'ῳ', ..) => shifted(9),
        _ => letter,
    }
}

fn small(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

fn title(text: &str) -> String {
    let mut starts_word = true;
    let titled = text.chars().map(|c| {
        let ends_word = c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_';
        if std::mem::replace(&mut starts_word, ends_word) { title_case(c) } else { c }
    });
    titled.collect()
}

/// Digraphs capitalise only their first half, and Georgian starts no word with a capital.
fn title_case(letter: char) -> char {
    match letter {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => letter,
        _ => capital(letter),
    }
}

/// Each cluster is turned round beforehand, so that reversing the whole puts it right again.
fn reverse(text: &str) -> String {
    let mut bytes: Vec<u8> =
        graphemes::split(text).flat_map(|cluster| cluster.bytes().rev()).collect();
    bytes.reverse();
    String::from_utf8(bytes).unwrap_or_default()
}

fn trim(args: &Arguments<'_>) -> Result<Value> {
    let (text, characters) = (args.string(0), args.string(1));
    args.spend_steps((characters.len() + text.len() / 4) as u64)?;
    let mut characters: Vec<char> = characters.chars().collect();
    characters.sort_unstable();
    Ok(text.trim_matches(|c| characters.binary_search(&c).is_ok()).into())
}

/// The known start of an unknown string decides, if it is as long as the prefix.
fn unknown_starts_with(args: &Arguments<'_>) -> Result<Value> {
    Ok(match (args.value(0).as_unknown(), args.value(1).as_str()) {
        (Some(text), Some(prefix)) if text.prefix().len() >= prefix.len() => {
            text.prefix().starts_with(prefix).into()
        }
        _ => args.unknown(Type::Bool).into(),
    })
}

fn substring(args: &Arguments<'_>) -> Result<Value> {
    let (text, offset, length) = (args.string(0), args.integer(1)?, args.integer(2)?);
    args.spend_steps(graphemes::steps(text))?;
    let distance = usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX);
    let start = if offset < 0 { graphemes::count(text).saturating_sub(distance) } else { distance };
    let (_, rest) = graphemes::split_at(text, start);
    Ok(match usize::try_from(length) {
        // Terraform reads a length of zero as "the rest" when it counts from the end.
        Ok(length) if length > 0 || offset >= 0 => graphemes::split_at(rest, length).0.into(),
        _ => rest.into(),
    })
}

fn indent(args: &Arguments<'_>) -> Result<Value> {
    let spaces =
        usize::try_from(args.integer(0)?).map_err(|_| args.invalid(0, "it cannot be negative"))?;
    args.check_bytes(spaces as u64)?;
    args.spend_steps(spaces as u64 / 64)?;
    replace_text(args, args.string(1), "\n", &("\n".to_owned() + &" ".repeat(spaces)))
}

fn replace(args: &Arguments<'_>) -> Result<Value> {
    let search = args.string(1);
    match search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        None => replace_text(args, args.string(0), search, args.string(2)),
        #[cfg(feature = "regex")]
        Some(pattern) => super::regex::replace(args, pattern),
        #[cfg(not(feature = "regex"))]
        Some(_) => Err(args.invalid(1, "a `/pattern/` needs the Cargo feature `regex`")),
    }
}

fn replace_text(args: &Arguments<'_>, text: &str, from: &str, to: &str) -> Result<Value> {
    args.spend_steps(text.len() as u64 / 8)?;
    if to.len() > from.len() {
        let growth = text.matches(from).count().saturating_mul(to.len() - from.len());
        args.check_bytes(growth.saturating_add(text.len()) as u64)?;
    }
    Ok(text.replace(from, to).into())
}

fn join(args: &Arguments<'_>) -> Result<Value> {
    let separator = args.string(0);
    let joined = Text::build(|joined| {
        for position in 1..args.len() {
            for item in args.items(position) {
                let item =
                    item.as_str().ok_or_else(|| args.invalid(position, "an element is null"))?;
                args.check_bytes((joined.len() + item.len()) as u64)?;
                joined.push_str(item);
                joined.push_str(separator);
            }
        }
        joined.truncate(joined.len().saturating_sub(separator.len()));
        Ok::<_, Error>(())
    });
    joined.map(Value::String)
}

fn split(args: &Arguments<'_>) -> Result<Value> {
    let (separator, text) = (args.string(0), args.string(1));
    // A search for one byte needs no setting up.
    if let [byte] = separator.as_bytes() {
        let ends = text.bytes().enumerate().filter(|(_, it)| it == byte).map(|(at, _)| at);
        let mut start = 0;
        let pieces =
            ends.chain([text.len()]).map(|end| &text[std::mem::replace(&mut start, end + 1)..end]);
        return list_of_pieces(
            args,
            memchr::memchr_iter(*byte, text.as_bytes()).count() + 1,
            pieces,
        );
    }
    let pieces = text.split(separator).filter(|piece| !(separator.is_empty() && piece.is_empty()));
    list_of_pieces(args, pieces.clone().count(), pieces)
}

fn list_of_pieces<'t>(
    args: &Arguments<'_>,
    count: usize,
    pieces: impl Iterator<Item = &'t str>,
) -> Result<Value> {
    args.check_bytes(Extent::of_members(count))?;
    let mut items = Vec::with_capacity(count);
    pieces.for_each(|piece| items.push(piece.into()));
    Ok(Value::list_of(Type::String, items))
}
