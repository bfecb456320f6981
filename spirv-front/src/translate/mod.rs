//! Translates one entry point. Each file adds one family of instructions to the [`Translator`].

mod access;
mod alu;
mod arrayed;
mod atomic;
mod barrier;
mod built_in;
mod call;
mod composite;
mod constant;
mod control;
mod conversion;
mod cooperative;
mod derivative;
mod dispatch;
mod emission;
mod extended;
mod feedback;
mod forwarding;
mod geometry;
mod glsl;
mod handle;
mod ids;
mod image;
mod image_query;
mod image_read;
mod image_write;
mod input;
mod integer;
mod interface;
mod invariance;
mod kills;
mod layout;
mod lines;
mod matrix;
mod memory;
mod mesh;
mod modes;
mod narrow_float;
mod offset;
mod output;
mod packing;
mod pointer;
mod private;
mod ray_pipeline;
mod ray_query;
mod resource;
mod scopes;
mod subgroup;
mod tables;
mod texel;
mod trigonometry;
mod type_declaration;
mod types;
mod untyped;
mod variable;
mod variable_pointer;

use std::cell::Cell;
use std::panic::resume_unwind;
use std::thread;

use bumpalo::Bump;
use nir::{Builder, Code, Editor, Flags, Info, Stage, Value};

use self::call::Frame;
use self::control::BlockState;
use self::forwarding::Forwarding;
use self::ids::Definition;
use self::kills::Kills;
use self::matrix::Products;
use self::output::Outputs;
use self::ray_pipeline::Rays;
use self::resource::Resources;
use self::scopes::{PendingPhi, Scopes};
use self::tables::Tables;
use self::variable::Globals;
use crate::decorations::Decorations;
use crate::error::{Result, limit, require};
use crate::structure::Plan;
use crate::{EntryPoint, Module, Options, Reflection, Translation, limits};

/// About what the arena takes for each word of a module, so that one chunk is usually enough.
const ARENA_BYTES_PER_WORD: usize = 24;
/// Room is made beforehand for at most this many words.
const MAX_EXPECTED_WORDS: usize = 1 << 16;
const WORDS_PER_VALUE: usize = 2;
/// As deep as translation goes on the caller's stack.
const SHALLOW_NESTING: u32 = 64;
/// Enough for an unoptimised build too.
const DEEP_STACK_BYTES: usize = 32 << 20;

struct Translator<'b> {
    module: &'b Module<'b>,
    options: &'b Options<'b>,
    stage: Stage,
    arena: &'b Bump,
    code: &'b Code,
    editor: Editor,
    reflection: Reflection,
    /// The constant 0, which is the row of most variable accesses.
    zero: Value,
    /// Given to every ALU instruction.
    float_flags: Flags,

    ids: Vec<Option<&'b Definition<'b>>>,
    has_64_bit_integers: bool,
    has_narrow_floats: bool,
    total_scalars: Cell<u64>,
    resources: Resources,
    globals: Globals<'b>,
    forwarding: Forwarding,
    outputs: Outputs<'b>,
    interface_scalars: u32,
    tables: Tables,
    products: Products<'b>,

    /// By function.
    plans: Vec<Option<&'b Plan<'b>>>,
    blocks: Vec<BlockState>,
    frame: Frame<'b>,
    scopes: Scopes,
    phis: Vec<PendingPhi<'b>>,
    innermost_loop: Option<Value>,
    nesting: u32,
    max_nesting: u32,
    kills: Kills,
    rays: Rays,
    /// The address of a task's payload, in the stages that have one.
    payload: Value,
}

/// Translation recurses as deep as control flow and calls nest. The caller's stack may be small, so
/// the rare shader that nests deeply starts again on a thread with a stack for the limit.
pub fn translate(
    module: &Module,
    entry: &EntryPoint,
    stage: Stage,
    options: &Options,
) -> Result<Translation> {
    match translate_within(module, entry, stage, options, SHALLOW_NESTING) {
        Err(error) if error.is_too_deep() => thread::scope(|scope| {
            let deep = || translate_within(module, entry, stage, options, limits::NESTING);
            match thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, deep) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => Err(error),
            }
        }),
        result => result,
    }
}

fn translate_within(
    module: &Module,
    entry: &EntryPoint,
    stage: Stage,
    options: &Options,
    max_nesting: u32,
) -> Result<Translation> {
    let expected_words = module.words().len().min(MAX_EXPECTED_WORDS);
    let arena = Bump::with_capacity(expected_words * ARENA_BYTES_PER_WORD);
    let info = Info { subgroup_size: options.subgroup_size, ..Info::new(stage) };
    let code = Code::new(Builder::new(info, expected_words / WORDS_PER_VALUE));
    let mut translator = Translator {
        module,
        options,
        stage,
        arena: &arena,
        code: &code,
        editor: Editor::default(),
        reflection: Reflection::default(),
        zero: code.u32(0).value,
        float_flags: Flags::empty(),
        ids: vec![None; module.bound()],
        has_64_bit_integers: false,
        has_narrow_floats: false,
        total_scalars: Cell::new(0),
        resources: Resources::default(),
        globals: Globals::default(),
        forwarding: Forwarding::new(),
        outputs: Outputs::default(),
        interface_scalars: 0,
        tables: Tables::default(),
        products: Products::default(),
        plans: vec![None; module.index.functions.len()],
        blocks: vec![BlockState::UNREACHED; module.index.blocks.len()],
        frame: Frame::default(),
        scopes: Scopes::new(),
        phis: Vec::new(),
        innermost_loop: None,
        nesting: 0,
        max_nesting,
        kills: Kills::default(),
        rays: Rays::default(),
        payload: Value::NONE,
    };
    if let Err(error) = translator.entry_point(entry) {
        let declared = &translator.reflection.specialization_constants;
        return Err(crate::defaults::explain(error, module, options, declared));
    }
    let Translator { editor, reflection, kills, .. } = translator;
    let mut shader = code.finish();
    editor.apply(&mut shader);
    kills.demote_where_helpers_are_needed(&mut shader);
    Ok(Translation { shader, reflection })
}

impl<'b> Translator<'b> {
    fn entry_point(&mut self, entry: &EntryPoint) -> Result<()> {
        self.for_each_mode(entry, Self::literal_mode)?;
        for &offset in &self.module.index.declarations {
            let inst = self.module.at(offset)?;
            self.declaration(inst).map_err(|error| error.within(inst))?;
        }
        self.resources.finish_declarations();
        self.for_each_mode(entry, Self::id_mode)?;
        self.settle_workgroup_size().map_err(|error| error.about(self.size_constants(entry)))?;

        let interface = &self.module.words()[entry.interface.clone()];
        self.check_primitive_modes()?;
        self.begin_mesh_stage()?;
        self.begin_called_stage();
        self.settle_shared_layout(interface);
        self.declare_interface(interface)?;
        self.begin_invariant_code();
        self.initialize_globals(interface)?;
        self.begin_streams();
        self.inline(self.module.function(entry.function)?, &[], None)?;
        self.finish_outputs()?;
        self.end_invariant_code();
        self.finish_resources();
        self.reflection.specialization_constants.sort_unstable_by_key(|constant| constant.id);
        Ok(())
    }

    #[inline]
    fn check_size(&self) -> Result<()> {
        limit!(self.code.shader().value_count(), limits::INSTRUCTIONS, "instructions");
        Ok(())
    }

    fn decorations(&self) -> &'b Decorations {
        &self.module.index.decorations
    }

    fn require_fragment_stage(&self) -> Result<()> {
        require!(self.stage == Stage::Fragment, "only a fragment shader can do this");
        Ok(())
    }
}
