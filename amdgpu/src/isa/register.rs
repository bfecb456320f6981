//! Which registers exist, and their names.

use std::fmt;

use super::Reg;

const SGPRS: u16 = 102;
const TRAP_TEMPORARIES: std::ops::Range<u16> = 108..124;
const PAIRS: [(Reg, &str); 4] = [
    (Reg::FLAT_SCRATCH, "flat_scratch"),
    (Reg(104), "xnack_mask"),
    (Reg::VCC, "vcc"),
    (Reg::EXEC, "exec"),
];
/// Values that only a source can name, at either width.
const READ_ONLY: [(Reg, &str); 8] = [
    (Reg::SHARED_BASE, "src_shared_base"),
    (Reg::SHARED_LIMIT, "src_shared_limit"),
    (Reg::PRIVATE_BASE, "src_private_base"),
    (Reg::PRIVATE_LIMIT, "src_private_limit"),
    (Reg(239), "src_pops_exiting_wave_id"),
    (Reg::VCCZ, "src_vccz"),
    (Reg::EXECZ, "src_execz"),
    (Reg::SCC, "src_scc"),
];

fn name_in(names: &[(Reg, &'static str)], reg: Reg) -> Option<&'static str> {
    names.iter().find(|(named, _)| *named == reg).map(|(_, name)| *name)
}

impl Reg {
    pub const FLAT_SCRATCH: Self = Self(102);
    pub const SHARED_BASE: Self = Self(235);
    pub const SHARED_LIMIT: Self = Self(236);
    pub const PRIVATE_BASE: Self = Self(237);
    pub const PRIVATE_LIMIT: Self = Self(238);

    /// Whether an operand of this size can start here.
    #[inline]
    pub fn starts_tuple(self, dwords: u32) -> bool {
        let end = u32::from(self.0) + dwords;
        if self.is_vgpr() {
            return end as usize <= Self::COUNT;
        }
        let aligned = u32::from(self.0) & (dwords.next_power_of_two().min(4) - 1) == 0;
        match self {
            Self(0..SGPRS) => aligned && end <= SGPRS.into(),
            Self::M0 => dwords == 1,
            _ if TRAP_TEMPORARIES.contains(&self.0) => {
                aligned && end <= TRAP_TEMPORARIES.end.into()
            }
            _ if name_in(&PAIRS, Self(self.0 & !1)).is_some() => aligned && dwords <= 2,
            _ => name_in(&READ_ONLY, self).is_some() && dwords <= 2,
        }
    }

    /// The assembly name of the registers from this one on.
    pub fn display(self, dwords: u32) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            if let Some(pair) = name_in(&PAIRS, Self(self.0 & !1)) {
                let half = ["_lo", "_hi"][self.index() & 1];
                return write!(f, "{pair}{}", if dwords == 1 { half } else { "" });
            }
            if let Some(name) = name_in(&READ_ONLY, self).or((self == Self::M0).then_some("m0")) {
                return f.write_str(name);
            }
            let (file, first) = match self.0 {
                index if self.is_vgpr() => ("v", index - Self::vgpr(0).0),
                index if TRAP_TEMPORARIES.contains(&index) => {
                    ("ttmp", index - TRAP_TEMPORARIES.start)
                }
                index => ("s", index),
            };
            match dwords {
                0 | 1 => write!(f, "{file}{first}"),
                _ => write!(f, "{file}[{first}:{}]", u32::from(first) + dwords - 1),
            }
        })
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.display(1).fmt(f)
    }
}
