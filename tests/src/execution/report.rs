//! What came of each shader, and the totals.

use std::fmt::{self, Display};

use nir::interpret::Trap;
use spirv_compile::{Error, ErrorKind};

/// Why no set of inputs gave results of which half could be compared: the commonest setback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    Trap(Trap),
    WritesNothing,
    InDoubt,
    Races,
}

impl Display for Excuse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Trap(trap) => trap.fmt(f),
            Self::WritesNothing => f.write_str("the inputs lead to no write"),
            Self::InDoubt => f.write_str("most results are in doubt"),
            Self::Races => f.write_str("the results hang on a race"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    Excused(Excuse),
    Fails(String),
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub name: String,
    pub verdict: Verdict,
    /// The sets of inputs that the simulator ran, and the scalars that those left behind.
    pub runs: usize,
    pub compared: usize,
    pub in_doubt: usize,
    /// The shader's operations, and how many of them those runs reached.
    pub instructions: usize,
    pub reached: usize,
    /// The interpreter's work in all attempts, in instructions of one lane.
    pub cost: u64,
}

impl Finding {
    pub(super) fn new(name: &str, verdict: Verdict) -> Self {
        let name = name.into();
        Self {
            name,
            verdict,
            runs: 0,
            compared: 0,
            in_doubt: 0,
            instructions: 0,
            reached: 0,
            cost: 0,
        }
    }

    /// A shader that is refused as unsupported is left out.
    pub(super) fn of_error(name: &str, error: Error) -> Option<Self> {
        (error.kind() != ErrorKind::Unsupported).then(|| Self::failure(name, error))
    }

    pub(super) fn failure(name: &str, what: impl Display) -> Self {
        Self::new(name, Verdict::Fails(what.to_string()))
    }
}

pub struct Report {
    pub findings: Vec<Finding>,
}

impl Report {
    pub fn count(&self, test: impl Fn(&Finding) -> bool) -> usize {
        self.findings.iter().filter(|finding| test(finding)).count()
    }

    pub fn failures(&self) -> usize {
        self.count(|finding| matches!(finding.verdict, Verdict::Fails(_)))
    }

    pub fn excused(&self) -> usize {
        self.count(|finding| matches!(finding.verdict, Verdict::Excused(_)))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Finding { name, verdict, .. } in &self.findings {
            match verdict {
                Verdict::Agrees => {}
                Verdict::Excused(excuse) => writeln!(f, "excused {name}: {excuse}")?,
                Verdict::Fails(what) => writeln!(f, "FAILED {name}: {what}")?,
            }
        }
        let sum = |part: fn(&Finding) -> usize| self.findings.iter().map(part).sum::<usize>();
        let agreeing = |has_results: bool| {
            self.count(|it| it.verdict == Verdict::Agrees && (it.compared > 0) == has_results)
        };
        writeln!(
            f,
            "{} shaders: {} agree in their results, {} have none, {} are excused, {} fail",
            self.findings.len(),
            agreeing(true),
            agreeing(false),
            self.excused(),
            self.failures(),
        )?;
        writeln!(
            f,
            "{} sets of inputs: {} scalars compared, {} in doubt",
            sum(|it| it.runs),
            sum(|it| it.compared),
            sum(|it| it.in_doubt),
        )?;
        write!(
            f,
            "{} of {} operations reached, and all in {} shaders",
            sum(|it| it.reached),
            sum(|it| it.instructions),
            self.count(|it| it.runs > 0 && it.reached == it.instructions),
        )
    }
}
