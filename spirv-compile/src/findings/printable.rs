//! Text from users, made safe to show.

const TAB_WIDTH: usize = 4;

/// Whether a terminal, an editor or an assembler would act on it: by breaking the line, for one, or by
/// reversing what follows.
pub fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// As one line of about this length at most, in which nothing [needs an escape](needs_escape).
pub fn printable(text: &str, most_characters: usize) -> String {
    let mut line = String::new();
    let mut column = 0;
    for character in text.chars() {
        if column >= most_characters {
            return line + "...";
        }
        if character == '\t' {
            let spaces = TAB_WIDTH - column % TAB_WIDTH;
            line.extend(std::iter::repeat_n(' ', spaces));
            column += spaces;
        } else if needs_escape(character) {
            line.extend(character.escape_default());
            column += character.escape_default().len();
        } else {
            line.push(character);
            column += 1;
        }
    }
    line
}
