//! The dates and times that `yamldecode` rewrites.
//!
//! No date library takes just these forms, with one-digit fields and no zone after a space.

use std::ops::RangeInclusive;

/// `2031-3-9`, `2031-03-09 04:05:06` or `2031-03-09T04:05:06.7+02:00`, in whole seconds.
pub(super) fn to_rfc3339(text: &str) -> Option<String> {
    let mut fields = Fields { rest: text };
    let year = fields.number("", 4..=4, 0..=9999)?;
    let month = fields.number("-", 1..=2, 1..=12)?;
    let day = fields.number("-", 1..=2, 1..=days_in(year, month))?;
    let (time, zone) = if fields.rest.is_empty() {
        ("00:00:00".into(), "Z".into())
    } else if let Some(rest) = fields.rest.strip_prefix(['T', 't']) {
        fields.rest = rest;
        (fields.time()?, fields.zone()?)
    } else {
        fields.rest = fields.rest.strip_prefix(' ')?.trim_start_matches(' ');
        (fields.time()?, "Z".into())
    };
    fields.rest.is_empty().then(|| format!("{year:04}-{month:02}-{day:02}T{time}{zone}"))
}

fn days_in(year: u32, month: u32) -> u32 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

struct Fields<'a> {
    rest: &'a str,
}

impl<'a> Fields<'a> {
    fn digits(&mut self) -> &'a str {
        let digits;
        (digits, self.rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        digits
    }

    fn number(
        &mut self,
        separator: &str,
        width: RangeInclusive<usize>,
        values: RangeInclusive<u32>,
    ) -> Option<u32> {
        self.rest = self.rest.strip_prefix(separator)?;
        let digits = self.digits();
        digits.parse().ok().filter(|value| width.contains(&digits.len()) && values.contains(value))
    }

    fn time(&mut self) -> Option<String> {
        let hour = self.number("", 1..=2, 0..=23)?;
        let minute = self.number(":", 1..=2, 0..=59)?;
        let second = self.number(":", 1..=2, 0..=59)?;
        if let Some(fraction) = self.rest.strip_prefix(['.', ',']) {
            self.rest = fraction;
            if self.digits().is_empty() {
                return None;
            }
        }
        Some(format!("{hour:02}:{minute:02}:{second:02}"))
    }

    fn zone(&mut self) -> Option<String> {
        if let Some(rest) = self.rest.strip_prefix('Z') {
            self.rest = rest;
            return Some("Z".into());
        }
        let sign = if self.rest.starts_with('-') { "-" } else { "+" };
        Some(match (self.number(sign, 2..=2, 0..=24)?, self.number(":", 2..=2, 0..=59)?) {
            (0, 0) => "Z".into(),
            (hours, minutes) => format!("{sign}{hours:02}:{minutes:02}"),
        })
    }
}
