//! Internal to Vermilion: the SSA IR and its passes.
