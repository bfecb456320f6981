//! Random programs, shaped as a front end shapes them, compute the same after the optimiser.

use std::fmt::Write;

use nir::Options;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::{CHECKED, compile, run};

const PROGRAMS: u64 = 600;
const LANES: usize = 8;
/// Each lane has this much of the buffer, and of shared memory, to itself.
const BYTES_PER_LANE: usize = 128;
const SCALARS: usize = 4;
/// The variables after the scalars.
const ARRAY_ROWS: [u32; 4] = [2, 4, 8, 32];
const MAX_DEPTH: u32 = 4;

struct Generator {
    random: SmallRng,
    text: String,
    names: u32,
    variables: usize,
    /// The 32-bit values in scope.
    values: Vec<String>,
    /// For each open loop: the flag that makes the loop around it break too, and whether it repeats.
    loops: Vec<(usize, bool)>,
}

impl Generator {
    fn line(&mut self, code: &str) {
        writeln!(self.text, "{code}").unwrap();
    }

    fn define(&mut self, ty: &str, code: &str) -> String {
        self.names += 1;
        let name = format!("%{}", self.names);
        self.line(&format!("{name}:{ty} = {code}"));
        name
    }

    fn variable(&mut self, fields: &str) -> usize {
        self.line(&format!("variable {fields}"));
        self.variables += 1;
        self.variables - 1
    }

    fn pick(&mut self, words: &'static str) -> &'static str {
        words.split(' ').collect::<Vec<_>>().choose(&mut self.random).unwrap()
    }

    fn operand(&mut self) -> String {
        match self.random.random_range(0..6) {
            0 => self.pick("0 1 2 3 4 7 31 255 -1 -8").into(),
            1 | 2 => {
                let variable = self.random.random_range(0..SCALARS);
                self.define("32", &format!("load_variable 0 variable={variable}"))
            }
            3 => self.values.choose(&mut self.random).unwrap().clone(),
            _ => self.values.last().unwrap().clone(),
        }
    }

    fn condition(&mut self) -> String {
        let (op, mask) = (self.pick("ieq ine ult sge"), self.pick("1 3 3 -1"));
        let [a, b] = [(); 2].map(|()| {
            let operand = self.operand();
            self.define("32", &format!("and {operand}, {mask}"))
        });
        self.define("1", &format!("{op} {a}, {b}"))
    }

    /// The row and the variable of an element of an array.
    fn element(&mut self) -> (String, usize) {
        let (array, index) = (self.random.random_range(0..ARRAY_ROWS.len()), self.operand());
        (self.define("32", &format!("and {index}, {}", ARRAY_ROWS[array] - 1)), SCALARS + array)
    }

    /// The arguments and the fields of an access of up to 16 bytes.
    fn address(&mut self) -> (String, &'static str) {
        let index = if self.random.random_ratio(1, 4) { self.operand() } else { "0".into() };
        let index = self.define("32", &format!("and {index}, 7"));
        let (step, base) = (self.random.random_range(0..6), self.pick("%first %before"));
        let index =
            self.define("32", &format!("iadd {index}, {}", step + u32::from(base == "%before")));
        let index = self.define("32", &format!("iadd {index}, {base}"));
        let offset = self.define("32", &format!("imul {index}, 4"));
        if self.random.random_ratio(1, 3) {
            (format!("_, {offset}"), "space=shared")
        } else {
            (format!("%buffer, {offset}"), "")
        }
    }

    fn value(&mut self) -> String {
        match self.random.random_range(0..10) {
            0 => {
                let (row, variable) = self.element();
                self.define("32", &format!("load_variable {row} variable={variable}"))
            }
            1 | 2 => {
                let (address, fields) = self.address();
                let (ty, index) = (self.pick("32x2 32x3 32x4"), self.pick("0 1"));
                let vector = self.define(ty, &format!("load {address} {fields}"));
                self.define("32", &format!("extract {vector} index={index}"))
            }
            3 => {
                let (condition, a, b) = (self.condition(), self.operand(), self.operand());
                self.define("32", &format!("select {condition}, {a}, {b}"))
            }
            4 => {
                let condition = self.condition();
                let mask = self.define("64", &format!("ballot {condition}"));
                self.define("32", &format!("uresize {mask}"))
            }
            5 => {
                let (op, operand) =
                    (self.pick("reduce inclusive_scan exclusive_scan"), self.operand());
                let combine = self.pick("iadd umax xor");
                self.define("32", &format!("{op} {operand} op={combine}"))
            }
            _ => {
                let op = self.pick("iadd iadd isub imul and or xor shl ushr sshr umin smax");
                let (a, b) = (self.operand(), self.operand());
                self.define("32", &format!("{op} {a}, {b}"))
            }
        }
    }

    fn statement(&mut self, depth: u32) {
        let value = self.value();
        self.values.push(value.clone());
        match self.random.random_range(0..if depth < MAX_DEPTH { 12 } else { 7 }) {
            0..4 => {
                let variable = self.random.random_range(0..SCALARS);
                self.line(&format!("store_variable 0, {value} variable={variable}"));
            }
            4 => {
                let (row, variable) = self.element();
                self.line(&format!("store_variable {row}, {value} variable={variable}"));
            }
            5 | 6 => {
                for _ in 0..self.random.random_range(1..4) {
                    let ((address, fields), other) = (self.address(), self.operand());
                    let pair = self.define("32x2", &format!("vector {value}, {other}"));
                    let stored = if self.random.random() { &pair } else { &other };
                    self.line(&format!("store {address}, {stored} {fields}"));
                }
            }
            7..10 => self.branch(depth + 1),
            _ => self.repeat(depth + 1),
        }
    }

    fn block(&mut self, depth: u32) {
        let visible = self.values.len();
        for _ in 0..self.random.random_range(0..3) {
            self.statement(depth);
        }
        self.values.truncate(visible);
    }

    fn branch(&mut self, depth: u32) {
        let (condition, jumping_arm) = (self.condition(), self.random.random_range(0..4));
        let returned = self.variable("element=1");
        self.line(&format!("store_variable 0, false variable={returned}\nif {condition}"));
        for (arm, bracket) in ["else", "end_if"].into_iter().enumerate() {
            self.block(depth);
            if self.random.random_ratio(1, 3) {
                self.line(&format!("store_variable 0, true variable={returned}"));
            }
            if let Some(&(flag, repeats)) = self.loops.last().filter(|_| arm == jumping_arm) {
                let jump = self.pick(if repeats {
                    "break break further continue"
                } else {
                    "break further"
                });
                if jump == "further" {
                    self.line(&format!("store_variable 0, true variable={flag}"));
                }
                self.line(if jump == "further" { "break" } else { jump });
            }
            self.line(bracket);
        }
        let mut flags = Vec::new();
        while self.random.random_ratio(1, 3) {
            let flag = self.define("1", &format!("load_variable 0 variable={returned}"));
            let remains = self.define("1", &format!("not {flag}"));
            let guard = [&condition, &flag, &remains, &remains][self.random.random_range(0..4)];
            self.line(&format!("if {guard}"));
            flags.push(remains);
            self.block(depth);
            self.line("else\nend_if");
        }
        for flag in flags {
            let number = self.define("32", &format!("uresize {flag}"));
            self.values.push(number);
        }
    }

    fn repeat(&mut self, depth: u32) {
        let (flag, counter, repeats) =
            (self.variable("element=1"), self.variable(""), self.random.random());
        let limit = self.operand();
        let limit = self.define("32", &format!("and {limit}, 3"));
        self.line(&format!(
            "store_variable 0, false variable={flag}\nstore_variable 0, 0 variable={counter}\nloop"
        ));
        self.loops.push((flag, repeats));
        let count = self.define("32", &format!("load_variable 0 variable={counter}"));
        let next = self.define("32", &format!("iadd {count}, 1"));
        self.line(&format!("store_variable 0, {next} variable={counter}"));
        if repeats {
            let limit = if self.random.random() { limit.as_str() } else { self.pick("0 1 2 4") };
            let goes_on = self.define("1", &format!("ult {count}, {limit}"));
            self.line(&format!("if {goes_on}\nelse\nbreak\nend_if"));
        }
        self.values.push(count);
        self.block(depth);
        self.block(depth);
        self.values.pop();
        self.loops.pop();
        self.line(if repeats { "continue\nend_loop" } else { "break\nend_loop" });
        if !self.loops.is_empty() {
            let further = self.define("1", &format!("load_variable 0 variable={flag}"));
            self.line(&format!("if {further}\nbreak\nelse\nend_if"));
        }
    }
}

fn generate(seed: u64) -> String {
    let text = format!(
        "shader compute size_x={LANES} shared_bytes={}
        %buffer:32x4 = descriptor 0
        %lane:32 = system value=localinvocationindex
        %group:32 = system value=numworkgroups
        %first:32 = imul %lane, {}
        %before:32 = isub %first, %group
        %own:32 = imul %first, 4\n",
        LANES * BYTES_PER_LANE,
        BYTES_PER_LANE / 4,
    );
    let values = vec!["%group".into(), "%lane".into()];
    let random = SmallRng::seed_from_u64(seed);
    let mut generator =
        Generator { random, text, names: 0, variables: 0, values, loops: Vec::new() };
    for rows in [1; SCALARS].into_iter().chain(ARRAY_ROWS) {
        let variable = generator.variable(&format!("rows={rows}"));
        for row in 0..rows {
            generator.line(&format!(
                "store_variable {row}, {} variable={variable}",
                row as usize + variable
            ));
        }
    }
    for _ in 0..6 {
        generator.statement(0);
    }
    for variable in 0..SCALARS {
        let value = generator.define("32", &format!("load_variable 0 variable={variable}"));
        generator.line(&format!(
            "store %buffer, %own, {value} offset={}",
            BYTES_PER_LANE - 4 - 4 * variable
        ));
    }
    generator.text
}

#[test]
fn programs_keep_their_meaning() {
    let mut random = SmallRng::seed_from_u64(0);
    for seed in 0..PROGRAMS {
        let shader = nir::parse(&generate(seed)).unwrap();
        let bytes: Vec<u8> = (0..LANES * BYTES_PER_LANE).map(|_| random.random()).collect();
        let options = Options { optimize: seed % 8 != 0, ..CHECKED };
        let compiled = compile(&shader, options);
        assert!(
            run(&shader, &bytes) == run(&compiled, &bytes),
            "seed {seed}:\n{shader}\n{compiled}"
        );
    }
}

#[test]
fn programs_read_back_from_their_text() {
    for seed in 0..50 {
        let text = compile(&nir::parse(&generate(seed)).unwrap(), CHECKED).to_string();
        assert_eq!(nir::parse(&text).unwrap().to_string(), text);
    }
}
