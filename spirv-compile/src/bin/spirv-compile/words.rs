//! Numbers and names, as they are shown to people.

use std::fmt::Display;

use spirv_compile::findings::{Place, Quotes, printable};

/// Of a name, a path or a row of source.
pub const MOST_CHARACTERS: usize = 1000;

/// A number and its noun.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// In three digits, as in `1.23M`.
pub fn abbreviated(number: f64) -> String {
    let mut scaled = number;
    for prefix in ["", "k", "M", "G", "T", "P"] {
        let decimals = usize::from(scaled < 99.95) + usize::from(scaled < 9.995);
        match prefix {
            _ if scaled >= 999.5 => scaled /= 1000.0,
            "" => return format!("{scaled:.0}"),
            _ => return format!("{scaled:.decimals$}{prefix}"),
        }
    }
    format!("{number:.1e}")
}

/// With a decimal if it is small.
pub fn percent(part: f64) -> String {
    format!("{:.*}%", usize::from(part < 0.0995), part * 100.0)
}

/// As in `light.glsl:12`, without the file's folder.
pub fn short_place(quotes: &Quotes, place: Place) -> String {
    match quotes.file_name(place).rsplit(['/', '\\']).next().unwrap_or_default() {
        "" => format!("line {}", place.line),
        name => format!("{}:{}", printable(name, MOST_CHARACTERS), place.line),
    }
}

/// [`short_place`], and the start of its text.
pub fn quoted_place(quotes: &Quotes, place: Place) -> String {
    const MOST_QUOTED: usize = 120;
    let text = printable(quotes.text_at(place).unwrap_or_default(), MOST_QUOTED);
    format!("{}  {text}", short_place(quotes, place)).trim_end().into()
}
