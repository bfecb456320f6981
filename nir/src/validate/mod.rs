//! Checks a shader against the rules in the crate's documentation and the table of operations.

mod types;

#[cfg(test)]
pub(crate) use types::check_alu;

use crate::{Op, Shader, Stage, Value};

/// How many faults one report lists.
const MAX_FAULTS: usize = 8;

/// A shader that breaks the IR's rules, which is a fault of whatever made it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid IR after {pass}: {message}")]
pub struct Invalid {
    pub pass: &'static str,
    /// The faults, each with the text of its instruction.
    pub message: String,
}

pub fn validate(shader: &Shader) -> Result<(), Invalid> {
    let mut validator = Validator {
        shader,
        places: vec![None; shader.value_count()],
        scope_ends: vec![usize::MAX],
        constructs: Vec::new(),
        loops: Vec::new(),
        may_be_phi: false,
        jumped: false,
        faults: Vec::new(),
    };
    for (position, &value) in shader.body.iter().enumerate() {
        if let Err(fault) = validator.instruction(position, value) {
            validator.faults.push((position, fault));
        }
    }
    if let Some(open) = validator.constructs.last() {
        validator.faults.push((open.start, "it is never closed"));
    }
    if validator.faults.is_empty() {
        return Ok(());
    }
    let text = shader.to_string();
    let lines: Vec<&str> = text.lines().collect();
    let code = &lines[lines.len() - shader.body.len()..];
    let describe = |&(position, fault): &(usize, &str)| {
        format!("instruction {position}, `{}`: {fault}", code[position].trim_start())
    };
    let faults: Vec<String> = validator.faults.iter().take(MAX_FAULTS).map(describe).collect();
    log::debug!("the invalid shader:\n{text}");
    Err(Invalid { pass: "building", message: faults.join("; ") })
}

type Check = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Check {
    if holds { Ok(()) } else { Err(fault) }
}

struct Open {
    start: usize,
    /// The bracket that opened the present scope: `if`, `else` or `loop`.
    bracket: Op,
    scope: usize,
    /// The positions from which control goes to the phis after the closing bracket.
    exits: Vec<usize>,
    /// The same for a loop's header phis.
    entries: Vec<usize>,
}

struct Validator<'a> {
    shader: &'a Shader,
    /// By value: its position and its scope.
    places: Vec<Option<(usize, usize)>>,
    /// By scope: the position of the bracket that closed it.
    scope_ends: Vec<usize>,
    constructs: Vec<Open>,
    /// Which of the constructs are loops.
    loops: Vec<usize>,
    may_be_phi: bool,
    /// Control does not reach the next instruction.
    jumped: bool,
    faults: Vec<(usize, &'static str)>,
}

impl Validator<'_> {
    fn instruction(&mut self, position: usize, value: Value) -> Check {
        let op = self.shader[value].op;
        let scope = self.constructs.last().map_or(0, |open| open.scope);
        let repeated = self.places[value.index()].replace((position, scope)).is_some();
        let (may_be_phi, jumped) = (self.may_be_phi, std::mem::take(&mut self.jumped));
        self.may_be_phi = matches!(op, Op::Loop | Op::EndLoop | Op::EndIf | Op::Phi);
        match op {
            Op::Phi => require(may_be_phi, "a phi must follow loop, end_loop or end_if")?,
            Op::If | Op::Loop => self.open(op, position),
            Op::Else | Op::EndIf | Op::EndLoop => return self.close(op, position, jumped),
            Op::Break | Op::Continue => {
                self.jumped = true;
                let open = &mut self.constructs[*self.loops.last().ok_or("it is in no loop")?];
                if op == Op::Break { &mut open.exits } else { &mut open.entries }.push(position);
            }
            Op::Output if self.shader.info.stage != Stage::Geometry => {
                require(scope == 0, "an output must be outside all control flow")?
            }
            Op::None | Op::Const | Op::Undef => return Err("it does not belong in the body"),
            _ => {}
        }
        require(!jumped, "it follows a jump")?;
        require(!repeated, "it is in the body twice")?;
        let visible = |&arg: &Value| self.is_visible(arg, position);
        require(
            op == Op::Phi || self.shader.args(value).iter().all(visible),
            "an argument is not visible",
        )?;
        types::check(self.shader, value)
    }

    fn is_visible(&self, value: Value, position: usize) -> bool {
        match self.places[value.index()] {
            Some((defined, scope)) => defined < position && position <= self.scope_ends[scope],
            None => matches!(self.shader[value].op, Op::None | Op::Const | Op::Undef),
        }
    }

    fn new_scope(&mut self) -> usize {
        self.scope_ends.push(usize::MAX);
        self.scope_ends.len() - 1
    }

    fn open(&mut self, bracket: Op, start: usize) {
        if bracket == Op::Loop {
            self.loops.push(self.constructs.len());
        }
        let scope = self.new_scope();
        self.constructs.push(Open {
            start,
            bracket,
            scope,
            exits: Vec::new(),
            entries: vec![start],
        });
    }

    fn close(&mut self, bracket: Op, position: usize, jumped: bool) -> Check {
        let opener = match bracket {
            Op::Else => Op::If,
            Op::EndIf => Op::Else,
            _ => Op::Loop,
        };
        let mut open =
            self.constructs.pop_if(|open| open.bracket == opener).ok_or("it closes nothing")?;
        self.scope_ends[open.scope] = position;
        if bracket == Op::EndLoop {
            self.loops.pop();
            self.check_phis(open.start, &open.entries);
            self.check_phis(position, &open.exits);
            return require(jumped, "the loop's body falls through");
        }
        open.exits.extend((!jumped).then_some(position));
        if bracket == Op::Else {
            let scope = self.new_scope();
            self.constructs.push(Open { bracket, scope, ..open });
        } else {
            self.jumped = open.exits.is_empty();
            self.check_phis(position, &open.exits);
        }
        Ok(())
    }

    fn check_phis(&mut self, bracket: usize, edges: &[usize]) {
        for (position, &phi) in (bracket + 1..).zip(self.shader.phis_after(bracket)) {
            let args = self.shader.args(phi);
            if args.len() != edges.len() {
                self.faults.push((position, "a phi takes one argument for each edge"));
            } else if !args.iter().zip(edges).all(|(&arg, &edge)| self.is_visible(arg, edge)) {
                self.faults.push((position, "an argument is not visible on its edge"));
            }
        }
    }
}
