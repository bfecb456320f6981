//! The file and the number that each row of a source text goes by, as its `#line` directives say.

use std::borrow::Cow;

/// A row of a text, with its line end.
pub struct Numbered<'a> {
    pub whole: &'a str,
    /// `None` if it is not known, or the row is a `#line` itself.
    pub line: Option<u32>,
    pub has_code: bool,
    /// What it names for the rows after it.
    pub next_file: Option<String>,
}

pub fn numbered(text: &str) -> impl Iterator<Item = Numbered<'_>> {
    let (mut next_line, mut in_comment, mut directive_names_itself) = (Some(1u32), false, false);
    text.split_inclusive('\n').map(move |whole| {
        let code = without_comments(whole, &mut in_comment);
        let code = code.trim();
        let has_code = !code.is_empty() && !code.starts_with('#');
        let mut row = Numbered { whole, line: next_line, has_code, next_file: None };
        next_line = next_line.and_then(|line| line.checked_add(1));
        if let Some(operands) = directive(code, "version") {
            // Desktop GLSL before 3.30.
            directive_names_itself = operands.starts_with("14") || operands.starts_with("15");
        } else if let Some(operands) = directive(code, "line") {
            // A macro in place of the number leaves the lines unknown.
            let number = operands.split([' ', '\t', '"']).next().and_then(|it| it.parse().ok());
            next_line =
                number.and_then(|line: u32| line.checked_add(directive_names_itself.into()));
            (row.line, row.next_file) = (None, operands.split('"').nth(1).map(unescaped));
        }
        row
    })
}

/// Each row of a text, with the number that `#line` gives it.
pub fn line_numbers(text: &str) -> impl Iterator<Item = (&str, Option<u32>)> {
    numbered(text).map(|row| (row.whole, row.line))
}

/// Some compilers double the backslashes of a path in `#line`, and some take them as they stand.
pub fn unescaped(name: &str) -> String {
    name.replace(r"\\", r"\")
}

/// The operands, if the row is this directive.
fn directive<'a>(code: &'a str, name: &str) -> Option<&'a str> {
    let operands = code.strip_prefix('#')?.trim_start().strip_prefix(name)?;
    operands.starts_with([' ', '\t']).then(|| operands.trim_start())
}

/// `in_comment` says whether a block comment is open, before the row and after it.
fn without_comments<'a>(row: &'a str, in_comment: &mut bool) -> Cow<'a, str> {
    if !*in_comment && !row.contains('/') {
        return row.into();
    }
    let (mut code, mut in_string) = (String::new(), false);
    let mut characters = row.chars().peekable();
    while let Some(character) = characters.next() {
        match (*in_comment, character, characters.peek()) {
            (false, '/', Some('/')) if !in_string => break,
            (false, '/', Some('*')) | (true, '*', Some('/')) if !in_string => {
                *in_comment = !*in_comment;
                characters.next();
                code.push(' ');
            }
            (true, ..) => {}
            (false, ..) => {
                in_string ^= character == '"';
                code.push(character);
            }
        }
    }
    code.into()
}
