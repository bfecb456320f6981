//! The manual page and the shell completions, both made from the definition of the arguments.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::arguments::{Arguments, EXAMPLES, EXIT_STATUS};

const PROGRAM: &str = env!("CARGO_BIN_NAME");

/// One page, with a section for each subcommand where the generator would refer to other pages.
pub fn page() -> Result<Vec<u8>> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (main, mut page) = (Man::new(command.clone()), Vec::new());
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let about = subcommand.get_about().unwrap_or_default().to_string();
        let usage = subcommand.clone().render_usage().to_string();
        section(&subcommand.get_name().to_uppercase(), &format!("{about}.\n{usage}"), &mut page)?;
        let mut options = Vec::new();
        Man::new(subcommand.clone()).render_options_section(&mut options)?;
        page.write_all(String::from_utf8(options)?.replace(".SH OPTIONS\n", "").as_bytes())?;
    }
    section("EXAMPLES", EXAMPLES, &mut page)?;
    section("EXIT STATUS", EXIT_STATUS, &mut page)?;
    Ok(page)
}

fn section(title: &str, text: &str, page: &mut Vec<u8>) -> Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", [title]);
    for line in text.lines() {
        roff.text([roman(line.trim())]).control("br", []);
    }
    Ok(roff.to_writer(page)?)
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), PROGRAM, &mut script);
    script
}
