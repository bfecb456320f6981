//! Lays the control-flow graph out.
//!
//! The blocks stand in one column in the order of the code, since a wave runs through the arms of a
//! divergent `if` one after the other, and since the graph then reads beside the assembly. Forward
//! branches pass on the right and backward ones on the left. Branches to one block share a lane,
//! and lanes are dealt out shortest first, so that nested constructs are drawn without crossings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::code::{Block, Code};
use crate::kind::{Kind, Mix};

pub const NODE_WIDTH: f32 = 156.0;
pub const NODE_HEIGHT: f32 = 40.0;
const ROW_HEIGHT: f32 = 60.0;
const MARGIN: f32 = 14.0;
const LANE_WIDTH: f32 = 10.0;
/// The lanes of one side are squeezed into this.
const WIDEST_SIDE: f32 = 90.0;
/// How far from a node's top its edges arrive, and from its bottom they leave.
const PORT: f32 = 10.0;

pub struct Graph {
    pub width: f32,
    pub height: f32,
    /// Of the column of nodes.
    pub left: f32,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub loops: Vec<Frame>,
}

pub struct Node {
    pub top: f32,
    pub instructions: usize,
    pub vgprs: u32,
    /// Its branch's condition and target, or `end`.
    pub exit: String,
    /// A bar of its kinds of instruction, each with its start and width.
    pub mix: Vec<(Kind, f32, f32)>,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub class: &'static str,
    /// In SVG's path syntax.
    pub path: String,
}

pub struct Frame {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

fn top(block: usize) -> f32 {
    MARGIN + block as f32 * ROW_HEIGHT
}

impl Graph {
    pub fn new(code: &Code) -> Self {
        let (back, forward) = (Side::new(code, true), Side::new(code, false));
        let left = MARGIN + back.width;
        let (middle, right) = (left + NODE_WIDTH / 2.0, left + NODE_WIDTH);
        let mut edges = Vec::new();
        for (from, block) in code.blocks.iter().enumerate() {
            if block.falls_through {
                let path = format!("M{middle} {}V{}", top(from) + NODE_HEIGHT, top(from + 1));
                edges.push(Edge { from, to: from + 1, class: "next", path });
            }
            if let Some(to) = block.target {
                let (class, side, lane) = match to <= from {
                    true => ("back", left, left - back.distances[&to]),
                    false => ("skip", right, right + forward.distances[&to]),
                };
                let (start, end) = (top(from) + NODE_HEIGHT - PORT, top(to) + PORT);
                edges.push(Edge {
                    from,
                    to,
                    class,
                    path: format!("M{side} {start}H{lane}V{end}H{side}"),
                });
            }
        }
        let padding = (ROW_HEIGHT - NODE_HEIGHT) / 3.0;
        let loops = code.loops.iter().map(|blocks| {
            let reach = back.distances[&blocks.start] + LANE_WIDTH / 2.0;
            Frame {
                left: left - reach,
                top: top(blocks.start) - padding,
                width: reach + NODE_WIDTH + padding,
                height: top(blocks.end - 1) - top(blocks.start) + NODE_HEIGHT + 2.0 * padding,
            }
        });
        let node = |(index, block)| Node::new(top(index), block, code);
        Self {
            width: right + forward.width + MARGIN,
            height: top(code.blocks.len()),
            left,
            nodes: code.blocks.iter().enumerate().map(node).collect(),
            edges,
            loops: loops.collect(),
        }
    }
}

impl Node {
    fn new(top: f32, block: &Block, code: &Code) -> Self {
        let instructions = code.of_block(block);
        let exit = match instructions.last().map_or("", |last| &last.mnemonic) {
            "s_endpgm" => "end",
            "s_branch" | "s_setpc_b64" => "jump",
            mnemonic => mnemonic.strip_prefix("s_cbranch_").unwrap_or_default(),
        };
        let mut end = 0.0;
        let stretch = |(kind, count): (Kind, u32)| {
            let width = (count as f32 / instructions.len() as f32 * NODE_WIDTH * 4.0).floor() / 4.0;
            end += width;
            (kind, end - width, width)
        };
        Self {
            top,
            instructions: instructions.len(),
            vgprs: instructions.iter().map(|it| it.live.vgprs).max().unwrap_or(0),
            exit: block.target.map_or(exit.into(), |target| format!("{exit} → B{target}")),
            mix: Mix::of(instructions.iter().map(|it| it.kind)).present().map(stretch).collect(),
        }
    }
}

/// The lanes on one side of the column.
struct Side {
    /// From the column, by the block that the lane leads to.
    distances: BTreeMap<usize, f32>,
    width: f32,
}

impl Side {
    fn new(code: &Code, is_backward: bool) -> Self {
        // In half rows: an edge leaves from a block's lower half, and arrives at an upper half.
        let mut spans: BTreeMap<usize, RangeInclusive<usize>> = BTreeMap::new();
        for (from, block) in code.blocks.iter().enumerate() {
            match block.target.filter(|&to| (to <= from) == is_backward) {
                Some(to) if is_backward => _ = spans.insert(to, 2 * to..=2 * from + 1),
                Some(to) => _ = spans.entry(to).or_insert(2 * from + 1..=2 * to),
                None => {}
            }
        }
        let mut spans = Vec::from_iter(spans);
        spans.sort_by_key(|(_, span)| span.end() - span.start());
        let mut taken = vec![0u32; 2 * code.blocks.len()];
        let lanes = Vec::from_iter(spans.into_iter().map(|(to, span)| {
            let lane = taken[span.clone()].iter().max().map_or(1, |most| most + 1);
            taken[span].fill(lane);
            (to, lane)
        }));
        let count = taken.into_iter().max().unwrap_or(0) as f32;
        let pitch = LANE_WIDTH.min(WIDEST_SIDE / count.max(1.0));
        let distance = |lane: f32| (LANE_WIDTH / 2.0 + lane * pitch).round();
        let distances = lanes.into_iter().map(|(to, lane)| (to, distance(lane as f32))).collect();
        Self { distances, width: distance(count) }
    }
}
