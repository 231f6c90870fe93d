//! The layouts of `formatdate`: a run of one letter is a field, and `'` quotes text.

use super::moment::Moment;
use crate::error::Result;
use crate::eval::Arguments;
use crate::value::{Quoted, Value};

pub(super) fn format(args: &Arguments<'_>, moment: Moment) -> Result<Value> {
    let mut rest = args.string(0);
    args.spend_steps(2 * rest.len() as u64)?;
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        rest = if let Some(after) = rest.strip_prefix("''") {
            text.push('\'');
            after
        } else if let Some(quoted) = rest.strip_prefix('\'') {
            unquote(quoted, &mut text).ok_or_else(|| args.invalid(0, "a `'` is not closed"))?
        } else if first.is_ascii_alphabetic() {
            let after = rest.trim_start_matches(first);
            let letters = rest.strip_suffix(after).unwrap_or_default();
            text += &field(letters, moment).ok_or_else(|| {
                args.invalid(0, "these letters are not a field").with_detail(Quoted(letters)).with_help(
                    "put text in single quotes; the fields are YY YYYY, M to MMMM, D DD, EEE EEEE, \
                     h hh, H HH, AA aa, m mm, s ss, Z and ZZZ to ZZZZZ",
                )
            })?;
            after
        } else {
            text.push(first);
            rest.strip_prefix(first).unwrap_or_default()
        };
    }
    Ok(text.into())
}

/// Copies what comes before the closing quote, and gives what comes after it.
fn unquote<'a>(mut quoted: &'a str, text: &mut String) -> Option<&'a str> {
    loop {
        let (plain, after) = quoted.split_once('\'')?;
        text.push_str(plain);
        let Some(more) = after.strip_prefix('\'') else { return Some(after) };
        text.push('\'');
        // Terraform lets a doubled quote at the very end close the text too.
        if more.is_empty() {
            return Some(more);
        }
        quoted = more;
    }
}

fn field(letters: &str, moment: Moment) -> Option<String> {
    let time = moment.within_year();
    let padded = |number: i16| format!("{number:0width$}", width = letters.len());
    let named = |directive: &str| time.strftime(directive).to_string();
    Some(match letters {
        "YY" => padded(moment.year() % 100),
        "YYYY" => padded(moment.year()),
        "M" | "MM" => padded(time.month().into()),
        "MMM" => named("%b"),
        "MMMM" => named("%B"),
        "D" | "DD" => padded(time.day().into()),
        "EEE" => named("%a"),
        "EEEE" => named("%A"),
        "h" | "hh" => padded(time.hour().into()),
        "H" | "HH" => padded(((time.hour() + 11) % 12 + 1).into()),
        "AA" => named("%p"),
        "aa" => named("%P"),
        "m" | "mm" => padded(time.minute().into()),
        "s" | "ss" => padded(time.second().into()),
        "Z" => moment.zone(":", Some("Z")),
        "ZZZ" => moment.zone("", Some("UTC")),
        "ZZZZ" => moment.zone("", None),
        "ZZZZZ" => moment.zone(":", None),
        _ => return None,
    })
}
