//! Steps, which decoded instructions are made of.

use std::sync::Mutex;

use amdgpu::Target;
use multiversion::multiversion;

use super::mode::Mode;
use super::port::{Caches, Port};
use super::registers::{Registers, Row};
use super::wave::State;
use crate::Result;
use crate::share::GlobalShare;

/// All that a running wave can reach.
pub struct Machine<'a> {
    pub registers: &'a mut Registers,
    pub state: &'a mut State,
    pub lds: &'a mut [u32],
    pub share: &'a Mutex<GlobalShare>,
    pub port: Port<'a>,
}

pub type Step = Box<dyn Fn(&mut Machine) -> Result<()> + Send + Sync>;

/// The closure inherits this function's target features, so the choice is made once, here.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi2",
    "x86_64+avx2+fma+bmi2"
))]
#[allow(clippy::redundant_closure, reason = "only a closure made here has those features")]
fn for_host<F: Fn(&mut Machine) -> Result<()> + Send + Sync + 'static>(step: F) -> Step {
    Box::new(move |machine| step(machine))
}

/// What a step may capture.
pub trait Captured: Copy + Send + Sync + 'static {}
impl<T: Copy + Send + Sync + 'static> Captured for T {}

/// Collects the steps of a block.
pub struct Steps {
    pub list: Vec<Step>,
    pub mode: Mode,
    pub strict: bool,
    pub target: &'static Target,
    next_temporary: Row,
}

impl Steps {
    pub fn new(mode: Mode, strict: bool, target: &'static Target) -> Self {
        Self { list: Vec::new(), mode, strict, target, next_temporary: Row::FIRST_TEMPORARY }
    }

    pub fn start_instruction(&mut self) {
        self.next_temporary = Row::FIRST_TEMPORARY;
    }

    /// Consecutive rows, for this instruction alone.
    pub fn temporaries(&mut self, count: usize) -> Row {
        let first = self.next_temporary;
        self.next_temporary = first.plus(count);
        first
    }

    pub fn push(&mut self, step: impl Fn(&mut Machine) -> Result<()> + Send + Sync + 'static) {
        self.list.push(Box::new(step));
    }

    /// A step that needs only the registers, and cannot fail.
    pub fn update(&mut self, step: impl Fn(&mut Registers) + Send + Sync + 'static) {
        self.push(move |machine| {
            step(machine.registers);
            Ok(())
        });
    }

    /// Like [`Self::update`], with the host's vector instructions. It must be `#[inline(always)]`.
    pub fn kernel(&mut self, kernel: impl Fn(&mut Registers) + Send + Sync + 'static) {
        self.push_vectorized(
            #[inline(always)]
            move |machine| {
                kernel(machine.registers);
                Ok(())
            },
        );
    }

    /// Any step, with the host's vector instructions. It must be `#[inline(always)]`.
    pub fn push_vectorized(
        &mut self,
        step: impl Fn(&mut Machine) -> Result<()> + Send + Sync + 'static,
    ) {
        self.list.push(for_host(step));
    }

    /// A step that acts on the caches, which only strict mode has.
    pub fn on_caches(&mut self, action: impl Fn(&mut Caches) + Send + Sync + 'static) {
        self.push(move |machine| {
            machine.port.caches.as_deref_mut().into_iter().for_each(&action);
            Ok(())
        });
    }
}
