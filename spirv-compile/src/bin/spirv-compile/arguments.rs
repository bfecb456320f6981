//! The command line.

use std::io::{IsTerminal, stdout};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, ColorChoice, CommandFactory, Parser, Subcommand};
use spirv_compile::state_file::StateFile;
use spirv_compile::{Debug, Options, Stage};

use crate::compare::Tables;
use crate::diff::Shaders;
use crate::files::{self, InputKind, is_standard_stream};
use crate::formats::{Emit, Format, TableFormat};
use crate::job::Job;
use crate::messages::escaped;
use crate::require::Requirement;
use crate::sources::SourceOptions;
use crate::specialization::Specialization;
use crate::targets::Targets;
use crate::{output, plan};

pub const EXAMPLES: &str = "  spirv-compile shader.frag --target rx7900 -D SHADOWS=1
  spirv-compile shader.spv --target steam-deck --wave 32 --require 'waves_per_simd>=8'
  spirv-compile game.foz --skip-unsupported -o game.html
  spirv-compile diff old.frag new.frag
  spirv-compile shader.spv -o shader.elf
  spirv-compile --link lit.vert.spv lit.frag.spv --state lit.toml
  spirv-compile shaders --target rx580,vega10,navi21 --stats tsv -o new.tsv
  spirv-compile compare old.tsv new.tsv --fail-above 5";
pub const EXIT_STATUS: &str =
    "Exits with 1 if any input fails or breaks a requirement, and with 2 for wrong usage.";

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
    #[arg(long, exclusive = true, help_heading = None)]
    pub list_targets: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compares two tables that `--stats` wrote
    Compare(Tables),
    /// Shows how the code of two shaders differs, or that of one on two chips
    Diff(Box<Shaders>),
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
    /// SPIR-V modules, source files, state files (*.toml), Fossilize databases (*.foz), folders of shaders, profiles, or - for standard input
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
    /// List and leave out what the chip or the compiler cannot run, without failing
    #[arg(long)]
    pub skip_unsupported: bool,
    /// Fail unless every shader has this in a column of --stats, such as 'waves_per_simd>=8'
    #[arg(long, value_name = "CONDITION")]
    pub require: Vec<Requirement>,
    /// How many files to compile at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Compile each entry point N times from cold, and report the least CPU time
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroU32>,
    #[command(flatten)]
    pub settings: Settings,
}

// What is compiled, and how. As a doc comment, this would be taken for the command's description.
#[derive(Args)]
pub struct Settings {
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
    /// Of a Fossilize database, compile only the pipelines whose hash starts so
    #[arg(long, value_name = "HASH", value_parser = |it: &str| Ok::<_, String>(it.to_ascii_lowercase()))]
    pub pipeline: Option<String>,
    /// Check both IRs between passes, and the register allocation
    #[arg(long)]
    validate: bool,
    /// Switches for finding faults in the compiler
    #[arg(long, hide = true, value_delimiter = ',', value_parser = Debug::NAMES)]
    debug: Vec<String>,
    #[command(flatten)]
    pub sources: SourceOptions,
}

fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    PossibleValuesParser::new(Stage::ALL.map(Stage::name)).try_map(|name| {
        Stage::ALL.into_iter().find(|stage| stage.name() == name).ok_or("no such stage")
    })
}

impl Compile {
    /// `None` for standard output.
    pub fn output_file(&self) -> Option<&Path> {
        output::file(self.output.as_deref())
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

    /// Of compiling that is timed.
    pub fn rounds(&self) -> u32 {
        let wants_time = matches!(self.format(), Some(Format::Table(_)))
            || self.require.iter().any(|it| it.column.name == "time_us");
        self.repeat.map_or(wants_time.into(), u32::from)
    }

    pub fn threads(&self) -> usize {
        self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    /// Exits if the arguments make no sense together.
    pub fn check_usage(&self) {
        let is_binary = self.format().is_some_and(Format::is_binary);
        let settings = &self.settings;
        settings.check_usage(&self.inputs);
        let is_many = |input: &PathBuf| {
            input.is_dir()
                || InputKind::of(input) == InputKind::Database && settings.pipeline.is_none()
        };
        let problem = if !is_binary {
            return;
        } else if !settings.link && (self.inputs.len() > 1 || self.inputs.iter().any(is_many)) {
            "elf and bin take one module or pipeline; for more, use --stats or --emit asm"
        } else if settings.targets.are_several() {
            "elf and bin take one target and wave size; for more, use --stats or --emit asm"
        } else if self.skip_unsupported {
            "elf and bin hold all that was asked for, so --skip-unsupported cannot be used"
        } else if self.output_file().is_none() && stdout().is_terminal() {
            "elf and bin are not written to a terminal; use -o FILE"
        } else {
            return;
        };
        refuse(problem)
    }
}

impl Settings {
    /// Without listings, which a compile that is timed does not write.
    pub fn options<'a>(&self) -> Options<'a> {
        let mut options = Options::default();
        options.debug.switches.validate = self.validate;
        for name in &self.debug {
            options.debug.enable(name);
        }
        options
    }

    /// Exits if they make no sense with these inputs.
    pub fn check_usage(&self, inputs: &[PathBuf]) {
        let has = |kind| inputs.iter().any(|input| InputKind::of(input) == kind);
        let has_pipelines = has(InputKind::State) || has(InputKind::Database);
        let problem = if self.link && (has_pipelines || inputs.iter().any(|it| it.is_dir())) {
            "--link takes the modules of a pipeline's stages, or one module that holds them all"
        } else if self.state.is_some() && has_pipelines {
            "an input that ends in .toml or .foz is its own state, so it cannot be used with --state"
        } else if inputs.iter().chain(&self.state).filter(|it| is_standard_stream(it)).count() > 1 {
            "standard input can be read only once"
        } else {
            return;
        };
        refuse(problem)
    }

    /// That of `--state`. Exits if the targets make no sense with it.
    pub fn read_state(&self, inputs: &[PathBuf]) -> Result<Option<StateFile>> {
        let read = |path| plan::read_state(path).with_context(|| files::name(path));
        let state = self.state.as_deref().map(read).transpose()?;
        // An input that is a state file may bring its own target.
        if !inputs.iter().any(|input| InputKind::of(input) == InputKind::State)
            && let Err(problem) = self.targets.resolve(state.as_ref())
        {
            refuse(problem);
        }
        Ok(state)
    }

    /// Exits if writing there would harm a file that is read.
    pub fn check_output(
        &self,
        path: Option<&Path>,
        inputs: &[PathBuf],
        jobs: &[Job],
        state: Option<&StateFile>,
    ) {
        let named =
            self.state.iter().zip(state).flat_map(|(path, it)| plan::named_modules(path, it));
        let given = inputs.iter().chain(&self.state).cloned();
        if let Err(problem) =
            output::check_spares(path, jobs.iter().flat_map(Job::paths).chain(given).chain(named))
        {
            refuse(problem);
        }
    }

    /// Why these inputs gave no entry point.
    pub fn nothing_found(&self, inputs: &[PathBuf]) -> String {
        let wanted = match (self.stage, &self.entry, &self.pipeline) {
            (Some(stage), ..) => format!("a {} entry point", stage.name()),
            (_, Some(name), _) => format!("an entry point named {name:?}"),
            (.., Some(hash)) => format!("a pipeline whose hash starts with {hash}"),
            _ => "a pipeline with a shader in it".into(),
        };
        let names = Vec::from_iter(inputs.iter().map(|path| files::name(path)));
        format!("{}: no input has {wanted}", names.join(", "))
    }
}

/// Exits as for any other wrong usage.
pub fn refuse(problem: impl std::fmt::Display) -> ! {
    let problem = escaped(&problem.to_string());
    Arguments::command().error(ErrorKind::ArgumentConflict, problem).exit()
}
