//! Printing templates: text with its markers escaped, interpolations and directives.

use std::fmt::Write;

use super::printer::Printer;
use crate::code::ast::{Expr, ExprKind, For, ForOutput};
use crate::syntax::delimiters::Delimiters;
use crate::value::Value;

/// Whether a template is a document's own text, or stands in quotes inside code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
}

impl Printer {
    pub(super) fn template(&mut self, expr: &Expr, quoting: Quoting) {
        match &expr.kind {
            ExprKind::Literal(Value::String(text)) => self.text(text, quoting),
            ExprKind::Template(parts) => match &**parts {
                [only] if self.directive(only, true, quoting) => {}
                // A lone marker would keep its value's type.
                [only] if !matches!(only.kind, ExprKind::Literal(Value::String(_))) => {
                    self.marker(only, quoting);
                    self.text_marker("", quoting);
                }
                _ => self.parts(parts, false, quoting),
            },
            _ => self.marker(expr, quoting),
        }
    }

    /// Writes text that no marker follows.
    pub(super) fn text(&mut self, text: &str, quoting: Quoting) {
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            let opens_marker = match (character, characters.peek()) {
                ('$', _) if self.delimiters == Delimiters::Shell && quoting == Quoting::None => {
                    true
                }
                ('$' | '%', Some('{')) => self.delimiters.has_brace(),
                ('$', Some('<')) => self.delimiters.has_angle(),
                _ => false,
            };
            match character {
                _ if opens_marker => self.out.extend([character; 2]),
                _ if quoting == Quoting::None => self.out.push(character),
                '"' | '\\' | '\n' | '\r' | '\t' => self.out.extend(character.escape_default()),
                _ if character.is_control() => {
                    _ = write!(self.out, "\\u{:04x}", u32::from(character))
                }
                _ => self.out.push(character),
            }
        }
    }

    /// `is_in_directive` tells that a `%{` comes after the last part.
    fn parts(&mut self, parts: &[Expr], is_in_directive: bool, quoting: Quoting) {
        for (position, part) in parts.iter().enumerate() {
            if let ExprKind::Literal(Value::String(text)) = &part.kind {
                let is_before_marker = is_in_directive || position + 1 < parts.len();
                self.text_part(text, position > 0, is_before_marker, quoting);
            } else if !self.directive(part, false, quoting) {
                self.marker(part, quoting);
            }
        }
    }

    /// The ends of a text go in markers of their own where they would change the markers beside it.
    fn text_part(
        &mut self,
        mut text: &str,
        is_after_marker: bool,
        is_before_marker: bool,
        quoting: Quoting,
    ) {
        if is_after_marker && self.is_wary && !self.delimiters.has_brace() {
            let rest = text.trim_start_matches([' ', '\t', '=']);
            if let Some(start) = text.strip_suffix(rest).filter(|start| !start.is_empty()) {
                self.text_marker(start, quoting);
            }
            text = rest;
        }
        let plain = if is_before_marker { text.trim_end_matches('$') } else { text };
        self.text(plain, quoting);
        if let Some(dollars) = text.strip_prefix(plain).filter(|dollars| !dollars.is_empty()) {
            self.text_marker(dollars, quoting);
        }
    }

    fn text_marker(&mut self, text: &str, quoting: Quoting) {
        self.marker(&Expr::literal(text), quoting);
    }

    fn marker(&mut self, expr: &Expr, quoting: Quoting) {
        let prefers_brace = self.is_wary || quoting == Quoting::Double;
        let is_brace = !self.delimiters.has_angle() || self.delimiters.has_brace() && prefers_brace;
        self.put(if is_brace { "${" } else { "$<" });
        self.code(expr);
        self.put(match (is_brace, self.is_wary) {
            (true, _) => "}",
            (false, true) => " >",
            (false, false) => ">",
        });
    }

    /// Writes `part` as a directive if that reads better than a marker, and tells whether it did.
    fn directive(&mut self, part: &Expr, is_alone: bool, quoting: Quoting) -> bool {
        match &part.kind {
            _ if !self.delimiters.has_brace() => return false,
            ExprKind::For(for_) if is_text_loop(for_) => {
                self.open_directive(quoting);
                self.loop_head(for_);
                self.put(" }");
                self.body(&for_.value, "endfor }", quoting);
            }
            ExprKind::Conditional(parts) if is_text_choice(parts, is_alone) => {
                let [condition, yes, no] = &**parts;
                self.open_directive(quoting);
                self.put("if ");
                self.code(condition);
                self.put(" }");
                if matches!(&no.kind, ExprKind::Literal(Value::String(text)) if text.is_empty()) {
                    self.body(yes, "endif }", quoting);
                } else {
                    self.body(yes, "else }", quoting);
                    self.body(no, "endif }", quoting);
                }
            }
            _ => return false,
        }
        true
    }

    /// The text inside a directive, and the directive that ends it.
    fn body(&mut self, body: &Expr, end: &str, quoting: Quoting) {
        match &body.kind {
            ExprKind::Template(parts) => self.parts(parts, true, quoting),
            _ => self.parts(std::slice::from_ref(body), true, quoting),
        }
        self.open_directive(quoting);
        self.put(end);
    }

    /// A percent sign right before it would escape it, so that moves into a marker.
    fn open_directive(&mut self, quoting: Quoting) {
        if self.out.ends_with('%') {
            let signs = self.out.split_off(self.out.trim_end_matches(['%', '$']).len());
            self.text_marker(&signs, quoting);
        }
        self.put("%{ ");
    }
}

fn is_text(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Literal(Value::String(_)) | ExprKind::Template(_))
}

fn is_text_loop(for_: &For) -> bool {
    for_.output == ForOutput::Text && for_.condition.is_none() && is_text(&for_.value)
}

/// Between two short strings, `a ? b : c` is the plainer form.
fn is_text_choice([_, yes, no]: &[Expr; 3], is_alone: bool) -> bool {
    let is_short = |branch: &Expr| matches!(&branch.kind, ExprKind::Literal(Value::String(text)) if !text.contains('\n'));
    is_text(yes) && is_text(no) && (is_alone || !is_short(yes) || !is_short(no))
}
