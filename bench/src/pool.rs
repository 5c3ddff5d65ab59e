//! Many agents or keys to draw from, so that no row is tuned to one input.

use anyhow::Result;
use std::iter::repeat_with;

pub const SIZE: usize = 64;

pub struct Pool<T>(Vec<T>);

impl<T> Pool<T> {
    pub fn of(make: impl FnMut() -> Result<T>) -> Result<Pool<T>> {
        repeat_with(make).take(SIZE).collect::<Result<_>>().map(Pool)
    }

    pub fn draw(&self) -> &T {
        &self.0[fastrand::usize(..self.0.len())]
    }
}
