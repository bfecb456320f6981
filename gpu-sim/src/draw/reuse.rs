//! Vertex reuse: gives each vertex a number, and most that repeat the same one.

use super::assembly::Primitive;

/// Entries in the table that finds vertices which have been used before.
const SLOTS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Vertex {
    pub index: u32,
    pub instance: u32,
}

pub(super) struct Vertices {
    /// By their numbers. It may be cleared, since the table is only a guess.
    pub list: Vec<Vertex>,
    latest: [u16; SLOTS],
}

impl Vertices {
    pub fn for_primitives(count: usize) -> Self {
        Self { list: Vec::with_capacity(3 * count), latest: [u16::MAX; SLOTS] }
    }

    /// Gives the numbers of its corners. That of the corner `unshared` is always a new one.
    #[inline]
    pub fn add(&mut self, primitive: &Primitive, unshared: Option<usize>) -> [u16; 3] {
        std::array::from_fn(|corner| {
            let vertex = Vertex { index: primitive.indices[corner], instance: primitive.instance };
            self.number(vertex, unshared == Some(corner))
        })
    }

    /// The same, with a new number for each of its `corners`, as stream output needs.
    pub fn add_unshared(&mut self, primitive: &Primitive, corners: usize) -> [u16; 3] {
        let (first, instance) = (self.list.len(), primitive.instance);
        self.list
            .extend(primitive.indices[..corners].iter().map(|&index| Vertex { index, instance }));
        std::array::from_fn(|corner| (first + corner % corners) as u16)
    }

    #[inline]
    pub fn number(&mut self, vertex: Vertex, is_unshared: bool) -> u16 {
        let slot = &mut self.latest[vertex.index as usize % SLOTS];
        if is_unshared || self.list.get(usize::from(*slot)) != Some(&vertex) {
            *slot = self.list.len() as u16;
            self.list.push(vertex);
        }
        *slot
    }
}
