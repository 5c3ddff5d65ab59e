//! The command, run as real processes on a real file.

mod contract;
mod crash;
mod desk;
mod manual;
mod people;
mod races;
