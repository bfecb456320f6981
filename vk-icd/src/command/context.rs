//! The context registers that a stream has set.
//!
//! Each change makes the chip start a new context, of which it has few, so values that are already
//! there are not written again.

use std::ops::Range;

use amdgpu::pm4::CommandStream;
use amdgpu::registers::*;

/// No chip has a context register past these.
const DWORDS: usize = 1024;

const ARRAYS: usize = 4;
const SCISSORS: usize = ARRAYS - 1;

/// Registers of which the chip must be given all that are in use if any changes, so they are written
/// at the draw. The scissors go last.
const fn arrays(map: RegisterMap) -> [Range<usize>; ARRAYS] {
    const fn array(first: Register, dwords: usize, map: RegisterMap) -> Range<usize> {
        let start = index_of(first.address(map).expect("the chip has the register"));
        start..start + dwords
    }
    // Gfx12 has a viewport's range of depth beside its transform.
    let (viewport, depth_range) = if matches!(map, RegisterMap::Gfx12) { (8, 0) } else { (6, 2) };
    [
        array(PA_CL_GB_VERT_CLIP_ADJ, 4, map),
        array(PA_CL_VPORT_XSCALE, viewport * 16, map),
        array(PA_SC_VPORT_ZMIN_0, depth_range * 16, map),
        array(PA_SC_VPORT_SCISSOR_0_TL, 2 * 16, map),
    ]
}

static ARRAYS_BY_MAP: [[Range<usize>; ARRAYS]; RegisterMap::ALL.len()] = {
    let [a, b, c, d] = RegisterMap::ALL;
    [arrays(a), arrays(b), arrays(c), arrays(d)]
};

/// [`DWORDS`] or more, for a register of another space.
const fn index_of(address: u32) -> usize {
    address.wrapping_sub(Space::Context.start()) as usize / 4
}

pub struct Context {
    map: RegisterMap,
    /// Both are empty until a register is set, since many command buffers set none.
    values: Vec<u32>,
    is_known: Vec<bool>,
    /// Which of the [`arrays`] the next draw must write.
    unwritten: [bool; ARRAYS],
}

impl Context {
    pub fn new(map: RegisterMap) -> Self {
        Self { map, values: Vec::new(), is_known: Vec::new(), unwritten: [false; _] }
    }

    #[inline]
    pub fn holds(&self, address: u32, value: u32) -> bool {
        let index = index_of(address);
        self.values.get(index) == Some(&value) && self.is_known[index]
    }

    /// Gives whether the register can be written at once.
    #[inline]
    pub fn change(&mut self, address: u32, value: u32) -> bool {
        let index = index_of(address);
        if index >= DWORDS {
            return true;
        }
        if self.values.is_empty() {
            (self.values, self.is_known) = (vec![0; DWORDS], vec![false; DWORDS]);
        }
        (self.values[index], self.is_known[index]) = (value, true);
        self.note_new();
        let array = ARRAYS_BY_MAP[self.map as usize].iter().position(|it| it.contains(&index));
        array.map(|array| self.unwritten[array] = true).is_none()
    }

    /// Vega10 can lose the viewport scissors when it starts a new context.
    pub fn note_new(&mut self) {
        self.unwritten[SCISSORS] |= self.map == RegisterMap::Gfx9;
    }

    #[inline]
    pub fn has_unwritten(&self) -> bool {
        self.unwritten != [false; _]
    }

    #[inline(never)]
    pub fn write_arrays(&mut self, packets: &mut CommandStream) {
        let unwritten = std::mem::take(&mut self.unwritten);
        for (array, _) in ARRAYS_BY_MAP[self.map as usize].iter().zip(unwritten).filter(|it| it.1) {
            let is_known = self.is_known.get(array.clone()).unwrap_or_default();
            let used = is_known.iter().take_while(|&&is_known| is_known).count();
            if used > 0 {
                let address = Space::Context.start() + 4 * array.start as u32;
                packets.set_at(address, &self.values[array.start..][..used]);
            }
        }
    }
}

#[test]
fn every_context_register_has_a_place() {
    for map in RegisterMap::ALL {
        let own = Register::all(map).filter(|it| it.space(map) == Some(Space::Context));
        assert!(own.filter_map(|it| it.address(map)).all(|address| index_of(address) < DWORDS));
    }
}
