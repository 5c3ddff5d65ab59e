//! Flaws to plant in the store, to show that the simulator notices them.

/// What a flawed store now and then gets wrong, without a word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// It drops the write of a record in this table.
    LostWrite(&'static str),
    /// It reads a record of this table as it was before its last write.
    StaleRead(&'static str),
    /// It drops a change to this list.
    LostEntry(&'static str),
    /// It acknowledges a commit that it has not made.
    LostCommit,
}
