//! The command line.

use std::io::{IsTerminal, stdout};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand};
use spirv_compile::{Debug, Keep, Options, Stage};

use crate::compare::Tables;
use crate::files::is_standard_stream;
use crate::formats::{Emit, Format, TableFormat};
use crate::messages::escaped;
use crate::plan::is_state_file;
use crate::specialization::Specialization;
use crate::targets::Targets;

pub const EXAMPLES: &str = "  spirv-compile shader.spv --target steam-deck --wave 32
  spirv-compile shader.spv -o shader.elf
  spirv-compile --link lit.vert.spv lit.frag.spv --state lit.toml
  spirv-compile shaders --target rx580,vega10,navi21 --stats tsv -o new.tsv
  spirv-compile compare old.tsv new.tsv --fail-above 5";
pub const EXIT_STATUS: &str = "Exits with 1 if any input fails, and with 2 for wrong usage.";

/// Compiles SPIR-V shaders to AMD GPU machine code.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
#[command(after_help = EXIT_STATUS, after_long_help = format!("Examples:\n{EXAMPLES}\n\n{EXIT_STATUS}"))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub compile: Compile,
    /// List the chips, with their wave sizes and other names
    #[arg(long, exclusive = true)]
    pub list_targets: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compares two tables that `--stats` wrote
    Compare(Tables),
    /// Prints the manual page, as roff
    Man,
    /// Prints a script that completes arguments in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Compile {
    /// SPIR-V modules, folders to search for *.spv, state files (*.toml) that name modules, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write to this file. Without --emit or --stats its extension picks the format, as in .s, .html, .tsv or .elf
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write [default: asm]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Emit>,
    /// When to colour assembly. auto means on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
    /// Write a table with a row for each entry point, in place of code
    #[arg(long, value_name = "FORMAT", conflicts_with = "emit")]
    stats: Option<TableFormat>,
    #[command(flatten)]
    pub targets: Targets,
    /// Compile the stages of a graphics pipeline together, from several modules or from one
    #[arg(long)]
    pub link: bool,
    /// Take the layout, vertex and colour formats, robustness and more from this TOML file
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Compile only the entry points of this name
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Compile only the entry points of this stage
    #[arg(long, value_parser = stage_parser())]
    pub stage: Option<Stage>,
    /// Set a specialization constant to an integer, a float, true or false
    #[arg(long, value_name = "ID=VALUE")]
    pub spec: Vec<Specialization>,
    /// How many files to compile at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Compile each entry point N times from cold, and report the least CPU time
    #[arg(long, value_name = "N")]
    pub repeat: Option<NonZeroU32>,
    /// Check both IRs between passes, and the register allocation
    #[arg(long)]
    validate: bool,
    /// Switches for finding faults in the compiler
    #[arg(long, hide = true, value_delimiter = ',', value_parser = Debug::NAMES)]
    debug: Vec<String>,
}

fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    PossibleValuesParser::new(Stage::ALL.map(Stage::name)).try_map(|name| {
        Stage::ALL.into_iter().find(|stage| stage.name() == name).ok_or("no such stage")
    })
}

impl Compile {
    /// `None` for standard output.
    pub fn output_file(&self) -> Option<&Path> {
        self.output
            .as_deref()
            .filter(|path| !is_standard_stream(path) && *path != Path::new("/dev/stdout"))
    }

    /// `None` if only the output's name could tell, and it does not.
    pub fn format(&self) -> Option<Format> {
        match (self.stats, self.emit, self.output_file()) {
            (Some(table), ..) => Some(Format::Table(table)),
            (_, Some(emit), _) => Some(Format::Code(emit)),
            (.., None) => Some(Format::Code(Emit::Asm)),
            (.., Some(path)) => Format::for_file(path),
        }
    }

    pub fn wants_table(&self) -> bool {
        matches!(self.format(), Some(Format::Table(_)))
    }

    pub fn has_state_inputs(&self) -> bool {
        self.inputs.iter().any(|input| is_state_file(input))
    }

    /// Without listings, which a compile that is timed does not write.
    pub fn options(&self) -> Options<'static> {
        let mut options = Options::default();
        options.debug.switches.validate = self.validate;
        for name in &self.debug {
            options.debug.enable(name);
        }
        options
    }

    pub fn keep(&self) -> Keep {
        let mut keep = Keep::default();
        let Some(Format::Code(emit)) = self.format() else { return keep };
        keep.assembly = emit == Emit::Asm;
        keep.html = emit == Emit::Html;
        keep.nir = emit == Emit::Nir;
        keep.backend = emit == Emit::Backend;
        keep.cfg = emit == Emit::Cfg;
        keep
    }

    /// Exits if the arguments make no sense together.
    pub fn check_usage(&self) {
        let is_binary = self.format().is_some_and(Format::is_binary);
        let has_folder = self.inputs.iter().any(|input| input.is_dir());
        let read = || self.inputs.iter().chain(&self.state);
        let problem = if self.link && (has_folder || self.has_state_inputs()) {
            "--link takes the modules of a pipeline's stages, or one module that holds them all"
        } else if self.state.is_some() && self.has_state_inputs() {
            "an input that ends in .toml is its own state, so it cannot be used with --state"
        } else if is_binary && !self.link && (self.inputs.len() > 1 || has_folder) {
            "elf and bin take one module or pipeline; for more, use --stats or --emit asm"
        } else if is_binary && self.targets.are_several() {
            "elf and bin take one target and wave size; for more, use --stats or --emit asm"
        } else if is_binary && self.output_file().is_none() && stdout().is_terminal() {
            "elf and bin are not written to a terminal; use -o FILE"
        } else if read().filter(|input| is_standard_stream(input)).count() > 1 {
            "standard input can be read only once"
        } else {
            return;
        };
        refuse(problem)
    }
}

/// Exits as for any other wrong usage.
pub fn refuse(problem: impl std::fmt::Display) -> ! {
    let problem = escaped(&problem.to_string());
    Arguments::command().error(ErrorKind::ArgumentConflict, problem).exit()
}
