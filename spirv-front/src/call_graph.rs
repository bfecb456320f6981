//! Refuses an entry point that cannot be inlined: one that recurses, or would grow too large.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::error::{Result, invalid, limit};
use crate::{Module, limits};

pub fn check(module: &Module, entry: usize) -> Result<()> {
    let functions = &module.index.functions;
    if functions[entry].calls.is_empty() {
        return check_size(functions[entry].words.len() as u64);
    }

    // A node holds a function that the entry point reaches, and an edge is one call.
    let mut graph = DiGraph::<usize, ()>::with_capacity(functions.len(), module.index.calls.len());
    let mut nodes = vec![None; functions.len()];
    let root = *nodes[entry].insert(graph.add_node(entry));
    let mut visited = 0;
    while visited < graph.node_count() {
        let caller = NodeIndex::new(visited);
        for &offset in &module.index.calls[functions[graph[caller]].calls.clone()] {
            let call = module.at(offset)?;
            let callee = call.word(2).and_then(|id| module.function(id));
            let callee = callee.map_err(|error| error.within(call))?;
            let callee = *nodes[callee].get_or_insert_with(|| graph.add_node(callee));
            graph.add_edge(caller, callee, ());
        }
        visited += 1;
    }

    let callers_first = toposort(&graph, None).map_err(|cycle| {
        let id = functions[graph[cycle.node_id()]].id;
        invalid!("recursion: function %{id} calls itself, directly or through others")
    })?;
    let mut inlined_words = vec![0u64; graph.node_count()];
    for &node in callers_first.iter().rev() {
        let own = functions[graph[node]].words.len() as u64;
        let callees = graph.neighbors(node).map(|callee| inlined_words[callee.index()]);
        inlined_words[node.index()] = callees.fold(own, u64::saturating_add);
    }
    check_size(inlined_words[root.index()])
}

fn check_size(inlined_words: u64) -> Result<()> {
    limit!(inlined_words, limits::INLINED_WORDS, "words once calls are inlined");
    Ok(())
}
