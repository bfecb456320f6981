//! Makes a shader that calls others a coroutine: a call leaves it, and the return enters it anew.
//!
//! This is the state machine of Tatham's "Coroutines in C" (2000), for control flow that has no `goto`.
//! Calls and terminations cut the body into *runs*, and so do the brackets around them. Each run goes
//! under a test of the lane's *mode*: running, seeking the call that it returns from, or gone. A lane
//! that seeks skips runs, is steered into the arm that holds its call, and runs on from there. So no
//! code is copied, however many calls there are.
//!
//! A value that lives across a call is stored in the frame at the end of its run, and loaded where it
//! is used. One that is cheap is rematerialised instead. Variables carry all others between runs.

use crate::rays::call::header;
use crate::{
    Builder, Code, Data, Int, Local, Op, Pointer, Properties, Shader, Space, Structure,
    SystemValue, Type, Value, Values,
};

/// The modes beside the numbers of calls, which start at 1.
const RUNNING: u32 = 0;
const RETURNING: u32 = u32::MAX - 1;
const CALLING: u32 = u32::MAX;

/// The most instructions that are repeated to rematerialise a value.
const MAX_COST: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Life {
    position: usize,
    run: u32,
    /// What it takes to rematerialise, or 0 if that is not done.
    cost: u32,
    leaves_run: bool,
    /// Where in the frame it lies, if it lives across a call.
    slot: Option<u32>,
}

struct Plan {
    /// By value.
    lives: Vec<Life>,
    /// By construct: whether it holds a call or a termination.
    is_cut: Vec<bool>,
    /// By position: how many calls return before it.
    calls: Vec<u32>,
    frame_bytes: u32,
}

fn returns(shader: &Shader, value: Value) -> bool {
    shader[value].op == Op::Call && shader[value].data.index() == 0
}

impl Plan {
    fn new(shader: &Shader, structure: &Structure) -> Self {
        let mut plan = Self {
            lives: vec![Life::default(); shader.value_count()],
            is_cut: vec![false; structure.constructs.len()],
            calls: vec![0],
            frame_bytes: shader.info.scratch_bytes,
        };
        for (position, &value) in shader.body.iter().enumerate() {
            plan.calls.push(plan.calls[position] + u32::from(returns(shader, value)));
            let mut construct = structure.owner(value);
            while matches!(shader[value].op, Op::Call | Op::Terminate) && !plan.is_cut[construct] {
                plan.is_cut[construct] = true;
                construct = structure[construct].parent;
            }
        }
        let (mut run, mut runs) = (0, Vec::with_capacity(shader.body.len()));
        for (position, &value) in shader.body.iter().enumerate() {
            let cost = plan.cost(shader, value);
            plan.lives[value.index()] = Life { position, run, cost, ..Life::default() };
            runs.push(run);
            run += u32::from(plan.ends_run(shader, structure, value));
        }
        for (position, &value) in shader.body.iter().enumerate() {
            let mut note = |arg, position: usize| {
                plan.note_use(shader, structure, arg, position, runs[position])
            };
            if shader[value].op != Op::Phi {
                shader.args(value).iter().for_each(|&arg| note(arg, position));
            }
            if let Some((phis, edge)) = edge_at(shader, structure, position) {
                phis.iter().for_each(|&phi| note(shader.args(phi)[edge], position));
            }
        }
        plan
    }

    fn ends_run(&self, shader: &Shader, structure: &Structure, value: Value) -> bool {
        match shader[value].op {
            Op::Call | Op::Terminate => true,
            Op::If | Op::Else | Op::EndIf | Op::Loop | Op::EndLoop => {
                self.is_cut[structure.owner(value)]
            }
            _ => false,
        }
    }

    fn cost(&self, shader: &Shader, value: Value) -> u32 {
        let inst = &shader[value];
        let is_cheap = matches!(inst.op, Op::System | Op::Extract | Op::Vector)
            || inst.op.is(Properties::ALU)
            || inst.op == Op::Load && inst.data.access().is_invariant();
        let of_arg = |arg: &Value| match (shader[*arg].op, self.lives[arg.index()].cost) {
            (Op::None | Op::Const | Op::Undef, _) => 0,
            (_, 0) => MAX_COST,
            (_, cost) => cost,
        };
        match 1 + shader.args(value).iter().map(of_arg).sum::<u32>() {
            // Its index is smaller than it is, and tells lanes apart more cheaply.
            cost if inst.op == Op::Descriptor => cost.min(MAX_COST),
            cost if is_cheap && cost <= MAX_COST => cost,
            _ => 0,
        }
    }

    fn note_use(&mut self, shader: &Shader, all: &Structure, value: Value, at: usize, run: u32) {
        let life = self.lives[value.index()];
        if life.run == run || matches!(shader[value].op, Op::None | Op::Const | Op::Undef) {
            return;
        }
        if life.cost != 0 {
            return shader
                .args(value)
                .iter()
                .for_each(|&it| self.note_use(shader, all, it, at, run));
        }
        // It is needed again in each trip of a loop that it comes into.
        let (mut end, mut construct) = (at, all.owner(shader.body[at]));
        while construct != Structure::ROOT && all[construct].start > life.position {
            if all[construct].is_loop && all[construct].start < at {
                end = all[construct].end;
            }
            construct = all[construct].parent;
        }
        let life = &mut self.lives[value.index()];
        life.leaves_run = true;
        if life.slot.is_none() && self.calls[end] > self.calls[life.position] {
            life.slot = Some(self.frame_bytes);
            let bytes = stored(shader[value].ty).bytes().next_multiple_of(4);
            self.frame_bytes = self.frame_bytes.saturating_add(bytes);
        }
    }
}

fn stored(ty: Type) -> Type {
    if ty.bits == 1 { Type::B32 } else { ty }
}

/// The phis that the instruction at a position leads to, and which of their arguments it gives.
fn edge_at<'s>(shader: &'s Shader, all: &Structure, at: usize) -> Option<(&'s [Value], usize)> {
    let owner = &all[all.owner(shader.body[at])];
    let around = &all[owner.nearest_loop];
    let (bracket, edge) = match shader[shader.body[at]].op {
        Op::Loop => (at, 0),
        Op::Continue => (around.start, around.continue_edge(at)),
        Op::Break => (around.end, around.break_edge(at)),
        Op::Else if owner.falls[0] => (owner.end, 0),
        Op::EndIf if owner.falls[1] => (owner.end, owner.arm_edge(1)),
        _ => return None,
    };
    Some((shader.phis_after(bracket), edge))
}

/// The new shader has variables.
pub fn run(old: &mut Shader) -> Shader {
    let structure = Structure::analyze(old);
    let plan = Plan::new(old, &structure);
    let code = Code::new(Builder::new(old.info.clone(), 2 * old.value_count()));
    code.shader_mut().inherit(old);
    code.shader_mut().info.scratch_bytes = plan.frame_bytes;
    if plan.calls[old.body.len()] >> header::SITE_BITS != 0 {
        code.shader_mut().abandon();
        return code.finish();
    }
    let has_calls = plan.calls[old.body.len()] != 0;
    let undefined = |ty| code.local(code.int(code.undef(ty)));
    let mut writer = Writer {
        mode: code.local(if has_calls { code.system(SystemValue::Site, 0) } else { code.u32(0) }),
        next_address: undefined(Type::B64),
        next_frame: undefined(Type::B32),
        values: vec![Value::NONE; old.value_count()],
        carriers: vec![Vec::new(); old.value_count()],
        leaving: Vec::new(),
        assigned: Vec::new(),
        is_in_run: false,
        code: &code,
        old,
        structure: &structure,
        plan: &plan,
    };
    for position in 0..old.body.len() {
        if code.shader().is_too_large() {
            return code.finish();
        }
        writer.instruction(position);
    }
    writer.end_run();
    if old.info.stage.is_called() {
        writer.leave();
    }
    code.finish()
}

struct Writer<'c> {
    code: &'c Code,
    old: &'c Shader,
    structure: &'c Structure,
    plan: &'c Plan,
    mode: Local<'c>,
    /// What a lane that is calling yields.
    next_address: Local<'c>,
    next_frame: Local<'c>,
    /// By old value: what it last was, and the variables for its components.
    values: Vec<Value>,
    carriers: Vec<Vec<Local<'c>>>,
    /// Of the open run: the values that later ones use, and the variables that it sets for them.
    leaving: Vec<Value>,
    assigned: Vec<Local<'c>>,
    is_in_run: bool,
}

impl<'c> Writer<'c> {
    fn instruction(&mut self, position: usize) {
        let (code, old) = (self.code, self.old);
        let value = old.body[position];
        let inst = old[value];
        code.builder().line = inst.line;
        if let Some((phis @ [_, ..], edge)) = edge_at(old, self.structure, position) {
            self.start_run();
            let sources = Vec::from_iter(phis.iter().map(|&phi| self.get(old.args(phi)[edge])));
            phis.iter().zip(sources).for_each(|(&phi, source)| self.carry(phi, source));
        }
        if self.plan.ends_run(old, self.structure, value) {
            return self.cut(position);
        }
        self.start_run();
        self.values[value.index()] = match inst.op {
            Op::Phi => self.carried(value),
            _ => self.copy(value),
        };
        if self.plan.lives[value.index()].leaves_run {
            self.leaving.push(value);
        }
        // Nothing may follow a jump in its arm, and nothing that does is reached.
        let owner = &self.structure[self.structure.owner(value)];
        if matches!(inst.op, Op::Break | Op::Continue)
            && self.plan.is_cut[self.structure.owner(value)]
            || inst.op == Op::EndIf && owner.falls == [false; 2] && self.plan.is_cut[owner.parent]
        {
            self.leaving.clear();
            self.end_run();
        }
    }

    fn cut(&mut self, position: usize) {
        let (code, value) = (self.code, self.old.body[position]);
        let inst = self.old[value];
        if !self.old.args(value).is_empty() {
            self.start_run();
        }
        let args = Values::from_iter(self.old.args(value).iter().map(|&arg| self.get(arg)));
        match inst.op {
            Op::If => {
                let taken = code.local(code.int(args[0]));
                self.assigned.push(taken);
                self.end_run();
                // A lane that sought an earlier call is running by now.
                let middle = self.structure[self.structure.owner(value)].middle;
                let seeks_here = self.mode.get().ult(u64::from(self.plan.calls[middle] + 1));
                let condition = seeks_here.unless(self.is_in(RUNNING), taken.get());
                code.push(inst, &[condition.value]);
            }
            Op::Terminate => {
                self.mode.set(code.u32(RUNNING).unless(code.int(args[0]), u64::from(RETURNING)));
                self.end_run();
            }
            Op::Call => {
                let site = returns(self.old, value).then(|| self.plan.calls[position + 1]);
                self.call(site, &args);
                self.end_run();
                if let Some(site) = site {
                    self.mode.set(self.mode.get().unless(self.is_in(site), u64::from(RUNNING)));
                }
            }
            op => {
                self.end_run();
                // Only lanes that are not running get to the end of a loop's body.
                if op == Op::EndLoop {
                    code.op(Op::Break, &[]);
                }
                code.push(inst, &[]);
            }
        }
    }

    fn call(&mut self, site: Option<u32>, args: &[Value]) {
        let code = self.code;
        let [address, data, record, ray, hit] = std::array::from_fn(|at| code.int(args[at]));
        let callee = self.frame().plus(if site.is_some() { self.plan.frame_bytes } else { 0 });
        if let Some(site) = site {
            let [low, high] = code.system_address(SystemValue::OwnAddress, 0).halves();
            let site = code.u32(self.plan.frame_bytes << header::SITE_BITS | site);
            callee.store(header::RETURN_ADDRESS, &[low, high, site]);
        }
        callee.store(header::DATA, &[data]);
        callee.store(header::RECORD, &[record]);
        callee.store(header::RAY, &[ray, hit]);
        self.next_address.set(address);
        self.next_frame.set(callee.offset());
        self.mode.set(code.u32(CALLING));
    }

    fn leave(&mut self) {
        let code = self.code;
        let site = code.local(code.u32(0));
        code.when(!self.is_in(CALLING), || {
            let [low, high, caller] = self.frame().load(header::RETURN_ADDRESS);
            self.next_address.set(low.pack(high));
            self.next_frame.set(self.frame().offset() - (caller >> header::SITE_BITS));
            site.set(caller.bit_field(0, header::SITE_BITS));
        });
        code.op(Op::Yield, &[self.next_address, site, self.next_frame].map(|it| it.get().value));
    }

    fn is_in(&self, mode: u32) -> Int<'c> {
        self.mode.get().eq(u64::from(mode))
    }

    fn frame(&self) -> Pointer<'c> {
        Pointer::within(Space::Scratch, self.code.system(SystemValue::Frame, 0))
    }

    fn start_run(&mut self) {
        if !std::mem::replace(&mut self.is_in_run, true) {
            self.code.op(Op::If, &[self.is_in(RUNNING).value]);
        }
    }

    fn end_run(&mut self) {
        let code = self.code;
        if !std::mem::take(&mut self.is_in_run) {
            return;
        }
        for value in std::mem::take(&mut self.leaving) {
            let new = code.int(self.values[value.index()]);
            match self.plan.lives[value.index()].slot {
                Some(slot) if new.ty().bits == 1 => {
                    self.frame().store(slot, &[new.resize(32, false)])
                }
                Some(slot) => self.frame().store(slot, &[new]),
                None => self.carry(value, new.value),
            }
        }
        code.op(Op::Else, &[]);
        // Or they would be kept for the lanes that skip the run, all the way around a loop.
        for local in self.assigned.drain(..) {
            let ty = code.shader().variables[local.slot.variable as usize].element;
            local.set(code.int(code.undef(ty)));
        }
        code.op(Op::EndIf, &[]);
    }

    fn carry(&mut self, old: Value, new: Value) {
        let (code, carriers) = (self.code, &mut self.carriers[old.index()]);
        for (index, component) in code.components(new).enumerate() {
            match carriers.get(index) {
                Some(local) => local.set(code.int(component)),
                None => carriers.push(code.local(code.int(component))),
            }
        }
        self.assigned.extend_from_slice(carriers);
    }

    fn carried(&self, old: Value) -> Value {
        match &self.carriers[old.index()][..] {
            [] => self.code.undef(self.old[old].ty),
            all => self.code.vector(&Values::from_iter(all.iter().map(|it| it.get().value))),
        }
    }

    /// An old value, as one that is visible here.
    fn get(&mut self, old: Value) -> Value {
        let (code, ty, life) = (self.code, self.old[old].ty, self.plan.lives[old.index()]);
        let known = self.values[old.index()];
        if old == Value::NONE || known != Value::NONE && code.builder().is_visible(known) {
            return known;
        }
        let new = match life.slot {
            _ if life.cost != 0 || matches!(self.old[old].op, Op::Const | Op::Undef) => {
                self.copy(old)
            }
            Some(slot) if ty.bits == 1 => self.frame().dword(slot).ne(0).value,
            Some(slot) => self.frame().plus(slot).read(ty),
            None => self.carried(old),
        };
        self.values[old.index()] = new;
        new
    }

    fn copy(&mut self, old: Value) -> Value {
        let (mut inst, is_called) = (self.old[old], self.old.info.stage.is_called());
        let mut args = Values::from_iter(self.old.args(old).iter().map(|&arg| self.get(arg)));
        match &mut inst.data {
            Data::System(SystemValue::CallHeader, dword) => {
                return self.frame().dword(4 * u32::from(*dword)).value;
            }
            Data::Memory(memory) if memory.space == Space::Stack => memory.space = Space::Scratch,
            Data::Memory(memory) if memory.space == Space::Scratch && is_called => {
                args[1] = self.frame().at(self.code.int(args[1])).offset().value;
            }
            _ => {}
        }
        self.code.push(inst, &args)
    }
}
