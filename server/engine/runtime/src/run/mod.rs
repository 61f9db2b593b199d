//! One execution of a transformation or job. Entry point: [`handle::Run::start`].
//!
//! A [`request`] becomes a [`plan`] and the shared [`state`]. The [`supervisor`] then starts a task for each [`step`]
//! copy, or runs the [`job`]. Both give their operator or action a [`context`], through which it can start a called run
//! ([`nesting`]). That recursion is why these modules depend on each other. A job also saves its position in a
//! [`checkpoint`].

pub(crate) mod checkpoint;
pub(crate) mod context;
pub(crate) mod handle;
pub(crate) mod job;
mod logging;
pub(crate) mod nesting;
pub(crate) mod plan;
pub(crate) mod registry;
pub(crate) mod request;
pub(crate) mod result;
pub(crate) mod state;
pub(crate) mod step;
mod supervisor;
pub(crate) mod timeline;
