//! The command, run as real processes on a real file.

mod approvals;
mod audit;
mod contract;
mod crash;
mod desk;
mod export;
mod gates;
mod lifecycle;
mod manual;
mod people;
mod policy;
mod races;
